package main

// All that is faked of Talos itself: the disk, and what an upgrade and a reset do to it.

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/siderolabs/talos/internal/app/machined/pkg/runtime"
	"github.com/siderolabs/talos/internal/app/machined/pkg/runtime/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/version"
)

const (
	diskPath = "/dev/sda"
	// What stands for the boot partition. ../machine reads it before each boot.
	bootFolder = "/boot"
)

func attachDisk(ctx context.Context, node runtime.Runtime) error {
	disk := block.NewDisk(block.NamespaceName, "sda")
	*disk.TypedSpec() = block.DiskSpec{DevPath: diskPath, Size: 10 << 30, Model: "LAB DISK", Transport: "sata"}
	return node.State().V1Alpha2().Resources().Create(ctx, disk)
}

func takeInstalledVersion() {
	if tag, err := os.ReadFile(bootFolder + "/version"); err == nil {
		version.Tag = string(tag)
	}
}

func leaveForNextBoot(name, content string) {
	must(os.WriteFile(bootFolder+"/"+name, []byte(content), 0o644))
}

// Run gets what the API has accepted, after all of Talos's own checks.
func (c onMetal) Run(ctx context.Context, sequence runtime.Sequence, data any, options ...runtime.LockOption) error {
	node := c.Controller.Runtime()
	switch sequence {
	case runtime.SequenceUpgrade:
		image := data.(*machine.UpgradeRequest).Image
		leaveForNextBoot("version", image[strings.LastIndex(image, ":")+1:])
		leaveForNextBoot("cmdline", strings.Join(node.Config().Machine().Install().ExtraKernelArgs(), " "))
	case runtime.SequenceReset:
		if data.(runtime.ResetOptions).GetGraceful() && node.Config().Machine().Type().IsControlPlane() {
			leaveEtcd, _ := v1alpha1.LeaveEtcd(sequence, data)
			if err := leaveEtcd(ctx, log.Default(), node); err != nil {
				return err
			}
		}
		leaveForNextBoot("wipe", "")
	default:
		return c.Controller.Run(ctx, sequence, data, options...)
	}
	return c.Controller.Run(ctx, runtime.SequenceReboot, &machine.RebootRequest{}, options...)
}
