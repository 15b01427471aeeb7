package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/juju/names/v6"

	"github.com/juju/juju/cloud"
	"github.com/juju/juju/core/instance"
	"github.com/juju/juju/core/network"
	"github.com/juju/juju/core/status"
	"github.com/juju/juju/core/version"
	"github.com/juju/juju/environs"
	"github.com/juju/juju/environs/instances"
	"github.com/juju/juju/internal/cloudconfig/instancecfg"
	"github.com/juju/juju/internal/provider/unmanaged"
)

const (
	cloudType = "unmanaged"
	// The host program keeps a file here for each running machine, which holds its address.
	addressBook = "/lab/addresses"
	subnet      = "10.77.0.0/16"
)

var hardware = instance.MustParseHardware("arch=amd64 cores=2 mem=4G")

// provider is Juju's provider for machines that others make, taught to have the host program make them.
type provider struct{ unmanaged.UnmanagedProvider }

func (provider) CredentialSchemas() map[cloud.AuthType]cloud.CredentialSchema {
	return map[cloud.AuthType]cloud.CredentialSchema{
		cloud.EmptyAuthType:    {},
		cloud.UserPassAuthType: {{Name: "username"}, {Name: "password", CredentialAttr: cloud.CredentialAttr{Hidden: true}}},
	}
}

func (p provider) Open(ctx context.Context, args environs.OpenParams, invalidator environs.CredentialInvalidator) (environs.Environ, error) {
	stock, err := p.UnmanagedProvider.Open(ctx, args, invalidator)
	if err != nil {
		return nil, err
	}
	return &modelCloud{stock.(environs.NetworkingEnviron), "juju-" + args.Config.UUID()[:8] + "-"}, nil
}

// modelCloud is the cloud as one model sees it. The names of that model's machines share a prefix.
type modelCloud struct {
	environs.NetworkingEnviron
	prefix string
}

func host(input []byte, args ...string) error {
	command := exec.Command("/opt/lab/host", args...)
	command.Stdin = bytes.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// Subnets has one besides the machines' own, for spaces to be moved between.
func (*modelCloud) Subnets(context.Context, []network.Id) ([]network.SubnetInfo, error) {
	return []network.SubnetInfo{{CIDR: subnet, ProviderId: "machines"}, {CIDR: "192.0.2.0/24", ProviderId: "spare"}}, nil
}

func (*modelCloud) PrecheckInstance(context.Context, environs.PrecheckInstanceParams) error {
	return nil
}

func (c *modelCloud) StartInstance(_ context.Context, args environs.StartInstanceParams) (*environs.StartInstanceResult, error) {
	wanted := args.InstanceConfig
	if err := instancecfg.FinishInstanceConfig(wanted, c.Config()); err != nil {
		return nil, err
	}
	conf, err := wanted.AgentConfig(names.NewMachineTag(wanted.MachineId), version.Current)
	if err != nil {
		return nil, err
	}
	text, err := conf.(interface{ Render() ([]byte, error) }).Render()
	if err != nil {
		return nil, err
	}
	name := c.prefix + wanted.MachineId
	if err := host(text, "start", name, wanted.MachineId, wanted.Base.Channel.Track); err != nil {
		return nil, err
	}
	started, _ := find(instance.Id(name))
	return &environs.StartInstanceResult{Instance: started, Hardware: &hardware}, nil
}

func (c *modelCloud) StopInstances(_ context.Context, ids ...instance.Id) error {
	for _, id := range ids {
		if !strings.HasPrefix(string(id), c.prefix) {
			continue
		}
		if err := host(nil, "stop", string(id)); err != nil {
			return err
		}
	}
	return nil
}

func (c *modelCloud) ids() (ids []instance.Id) {
	files, _ := filepath.Glob(filepath.Join(addressBook, c.prefix+"*"))
	for _, file := range files {
		ids = append(ids, instance.Id(filepath.Base(file)))
	}
	return ids
}

func (c *modelCloud) Destroy(ctx context.Context) error { return c.StopInstances(ctx, c.ids()...) }

func (c *modelCloud) AllInstances(ctx context.Context) ([]instances.Instance, error) {
	all, _ := c.Instances(ctx, c.ids())
	return slices.DeleteFunc(all, func(one instances.Instance) bool { return one == nil }), nil
}

func (c *modelCloud) AllRunningInstances(ctx context.Context) ([]instances.Instance, error) {
	return c.AllInstances(ctx)
}

func (*modelCloud) Instances(_ context.Context, ids []instance.Id) ([]instances.Instance, error) {
	all, missing := make([]instances.Instance, len(ids)), 0
	for at, id := range ids {
		if found, ok := find(id); ok {
			all[at] = found
		} else {
			missing++
		}
	}
	switch missing {
	case 0:
		return all, nil
	case len(ids):
		return nil, environs.ErrNoInstances
	default:
		return all, environs.ErrPartialInstances
	}
}

func (*modelCloud) NetworkInterfaces(_ context.Context, ids []instance.Id) ([]network.InterfaceInfos, error) {
	all := make([]network.InterfaceInfos, len(ids))
	for at, id := range ids {
		if found, ok := find(id); ok {
			all[at] = network.InterfaceInfos{{
				InterfaceName: "eth0", InterfaceType: network.EthernetDevice, Addresses: found.addresses, Origin: network.OriginProvider,
			}}
		}
	}
	return all, nil
}

type machine struct {
	id        instance.Id
	addresses network.ProviderAddresses
}

func find(id instance.Id) (machine, bool) {
	text, err := os.ReadFile(filepath.Join(addressBook, string(id)))
	address := network.NewMachineAddress(string(text), network.WithCIDR(subnet)).AsProviderAddress()
	return machine{id, network.ProviderAddresses{address}}, err == nil
}

func (m machine) Id() instance.Id { return m.id }

func (machine) Status(context.Context) instance.Status {
	return instance.Status{Status: status.Running}
}

func (m machine) Addresses(context.Context) (network.ProviderAddresses, error) {
	return m.addresses, nil
}
