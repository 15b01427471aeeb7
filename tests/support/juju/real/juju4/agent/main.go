// Juju 4's own machine agent, which is also its controller, with one addition: the cloud in cloud.go.
// Juju finds it by the name jujuagentd.
package main

import (
	"fmt"
	"os"

	jujucmd "github.com/juju/juju/cmd"
	"github.com/juju/juju/cmd/cmd"
	"github.com/juju/juju/cmd/internal/agent/agentconf"
	agentcmd "github.com/juju/juju/cmd/jujuagentd/agent"
	"github.com/juju/juju/core/model"
	"github.com/juju/juju/environs"
	_ "github.com/juju/juju/internal/secrets/provider/all"
	"github.com/juju/juju/internal/upgrades"
	"github.com/juju/juju/internal/worker/dbaccessor"
)

func main() {
	if own := map[string]func() error{"seed": seed, "login": login}[os.Args[1]]; own != nil {
		if err := own(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	environs.GlobalProviderRegistry().UnregisterProvider(cloudType)
	environs.RegisterProvider(cloudType, provider{})

	ctx, err := cmd.DefaultContext()
	if err != nil {
		panic(err)
	}
	conf := agentconf.NewAgentConf("")
	beforeUpgrade := func(model.ModelType) upgrades.PreUpgradeStepsFunc { return upgrades.PreUpgradeSteps }
	newAgent := agentcmd.MachineAgentFactoryFn(conf, dbaccessor.NewTrackedDBWorker, beforeUpgrade, upgrades.PerformUpgradeSteps, "")
	commands := jujucmd.NewSuperCommand(cmd.SuperCommandParams{Name: "jujuagentd", Log: jujucmd.DefaultLog})
	commands.Register(agentcmd.NewBootstrapCommand())
	commands.Register(agentcmd.NewMachineAgentCommand(ctx, newAgent, conf, conf))
	os.Exit(cmd.Main(commands, ctx, os.Args[1:]))
}
