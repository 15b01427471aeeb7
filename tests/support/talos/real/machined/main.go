// Talos's own init, apid and trustd, in one program as on a real node. It runs only inside ../machine.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/siderolabs/go-cmd/pkg/cmd/proc/reaper"
	"go.uber.org/zap"

	"github.com/siderolabs/talos/internal/app/apid"
	"github.com/siderolabs/talos/internal/app/machined/pkg/runtime"
	"github.com/siderolabs/talos/internal/app/machined/pkg/runtime/v1alpha1"
	"github.com/siderolabs/talos/internal/app/machined/pkg/startup"
	"github.com/siderolabs/talos/internal/app/machined/pkg/system"
	"github.com/siderolabs/talos/internal/app/machined/pkg/system/services"
	"github.com/siderolabs/talos/internal/app/maintenance"
	"github.com/siderolabs/talos/internal/app/trustd"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
)

func main() {
	switch filepath.Base(os.Args[0]) {
	case "apid":
		apid.Main()
	case "trustd":
		trustd.Main()
	default:
		must(runInit(context.Background()))
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func runInit(ctx context.Context) error {
	if _, err := os.Stat(bootFolder); err != nil || os.Getpid() != 1 {
		log.Fatal("This program reconfigures the host that it runs on. Start it with `npm run lab -- talos DIR --real`.")
	}
	takeInstalledVersion()
	reaper.Run()
	controller, err := v1alpha1.NewController()
	if err != nil {
		return err
	}
	logger, err := controller.V1Alpha2().MakeLogger("early-startup")
	if err != nil {
		return err
	}
	last := func(ctx context.Context, _ *zap.Logger, _ runtime.Runtime, _ startup.NextTaskFunc) error {
		return boot(ctx, controller)
	}
	return startup.RunTasks(ctx, logger, controller.Runtime(), append(startup.DefaultTasks(), last)...)
}

// boot follows machined's own entry point, which cannot be imported. It never returns once the node is up.
func boot(ctx context.Context, controller *v1alpha1.Controller) error {
	node := controller.Runtime()
	go func() { must(controller.V1Alpha2().Run(ctx, runtime.NewDrainer())) }()
	must(attachDisk(ctx, node))
	must(node.Events().Watch(endOnRestart))

	maintenance.InjectController(onMetal{controller})
	system.Services(node).Load(&services.Machined{Controller: onMetal{controller}})
	if err := controller.Run(ctx, runtime.SequenceInitialize, nil); err != nil {
		return err
	}
	system.Services(node).LoadAndStart(&services.APID{})
	// A reboot that takes over from the boot ends it with an error.
	log.Print("the boot sequence ended: ", controller.Run(ctx, runtime.SequenceBoot, nil))
	select {}
}

// When init ends, so does every process of the node, and the machine boots it again.
func endOnRestart(events <-chan runtime.EventInfo) {
	for event := range events {
		if _, isRestart := event.Payload.(*machine.RestartEvent); isRestart {
			os.Exit(0)
		}
	}
}
