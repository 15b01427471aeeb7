package main

import (
	"encoding/json"
	"maps"
	"os"

	"github.com/juju/names/v6"

	"github.com/juju/juju/agent"
	"github.com/juju/juju/api"
	"github.com/juju/juju/cloud"
	"github.com/juju/juju/controller"
	"github.com/juju/juju/core/base"
	"github.com/juju/juju/core/constraints"
	"github.com/juju/juju/core/version"
	"github.com/juju/juju/environs/config"
	"github.com/juju/juju/internal/cloudconfig/instancecfg"
	"github.com/juju/juju/internal/pki"
	"github.com/juju/juju/internal/uuid"
)

// What the host program says of the controller to be.
type plan struct {
	Address       string
	Password      string
	ModelDefaults map[string]any
}

// seed does the client's half of `juju bootstrap`. It reads a plan, and prints the version and the CA's certificate.
func seed() error {
	var p plan
	if err := json.NewDecoder(os.Stdin).Decode(&p); err != nil {
		return err
	}
	caCert, keys, err := certificates()
	if err != nil {
		return err
	}
	controllerConfig, err := controller.NewConfig(uuid.MustNewUUID().String(), caCert, map[string]any{"controller-name": "lab"})
	if err != nil {
		return err
	}
	settings := map[string]any{
		"name": "controller", "type": cloudType, "uuid": uuid.MustNewUUID().String(), "agent-version": version.Current.String(),
	}
	maps.Copy(settings, p.ModelDefaults)
	modelConfig, err := config.New(config.UseDefaults, settings)
	if err != nil {
		return err
	}
	var unconstrained constraints.Value
	machine, err := instancecfg.NewBootstrapInstanceConfig(
		controllerConfig, unconstrained, unconstrained, base.MustParseBaseFromString("ubuntu@24.04"), "", nil)
	if err != nil {
		return err
	}
	machine.APIInfo = &api.Info{Password: p.Password, CACert: caCert, ModelTag: names.NewModelTag(modelConfig.UUID())}

	params := machine.Bootstrap
	params.ControllerAgentInfo = keys
	params.AgentVersion = version.Current
	params.ControllerConfig = controllerConfig
	params.ControllerModelConfig = modelConfig
	params.ControllerInheritedConfig = p.ModelDefaults
	params.ControllerCloudRegion = "default"
	params.ControllerCloud = cloud.Cloud{
		Name: "lab", Type: cloudType, Endpoint: p.Address,
		AuthTypes: cloud.AuthTypes{cloud.EmptyAuthType, cloud.UserPassAuthType},
		Regions:   []cloud.Region{{Name: "default", Endpoint: p.Address}},
	}
	params.BootstrapMachineInstanceId = "controller"
	params.BootstrapMachineHardwareCharacteristics = &hardware
	if err := write(machine, modelConfig); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]string{"version": version.Current.String(), "caCert": caCert})
}

func certificates() (caCert string, keys controller.ControllerAgentInfo, err error) {
	signer, err := pki.DefaultKeyProfile()
	if err != nil {
		return
	}
	ca, err := pki.NewCA("juju-ca", signer)
	if err != nil {
		return
	}
	if caCert, err = pki.CertificateToPemString(pki.DefaultPemHeaders, ca); err != nil {
		return
	}
	if keys.CAPrivateKey, err = pki.SignerToPemString(signer); err != nil {
		return
	}
	authority, err := pki.NewDefaultAuthorityPemCAKey([]byte(caCert), []byte(keys.CAPrivateKey))
	if err != nil {
		return
	}
	leaf, err := authority.LeafRequestForGroup(pki.DefaultLeafGroup).AddDNSNames(controller.DefaultDNSNames...).Commit()
	if err != nil {
		return
	}
	cert, key, err := leaf.ToPemParts()
	keys.APIPort, keys.Cert, keys.PrivateKey = controller.DefaultAPIPort, string(cert), string(key)
	return
}

// write leaves the two files that `jujuagentd bootstrap-state` reads.
func write(machine *instancecfg.InstanceConfig, modelConfig *config.Config) error {
	if err := instancecfg.FinishInstanceConfig(machine, modelConfig); err != nil {
		return err
	}
	conf, err := machine.AgentConfig(names.NewMachineTag("0"), version.Current)
	if err != nil {
		return err
	}
	if err := conf.(agent.ConfigSetterWriter).Write(); err != nil {
		return err
	}
	params, err := machine.Bootstrap.StateInitializationParams.Marshal()
	if err != nil {
		return err
	}
	return os.WriteFile("/var/lib/juju/bootstrap-params", params, 0o600)
}
