// Prints, as a JSON array, the objects that virt-operator installs besides its workloads.
package main

import (
	"encoding/json"
	"log"
	"os"

	extensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"kubevirt.io/kubevirt/pkg/virt-operator/resource/generate/components"
	"kubevirt.io/kubevirt/pkg/virt-operator/resource/generate/rbac"
)

const namespace = "kubevirt"

// virt-controller waits for its informers of all these.
var definitions = []func() (*extensions.CustomResourceDefinition, error){
	components.NewKubeVirtCrd,
	components.NewMigrationPolicyCrd,
	components.NewPresetCrd,
	components.NewReplicaSetCrd,
	components.NewVirtualMachineBackupCrd,
	components.NewVirtualMachineBackupTrackerCrd,
	components.NewVirtualMachineCloneCrd,
	components.NewVirtualMachineClusterInstancetypeCrd,
	components.NewVirtualMachineClusterPreferenceCrd,
	components.NewVirtualMachineCrd,
	components.NewVirtualMachineExportCrd,
	components.NewVirtualMachineInstanceCrd,
	components.NewVirtualMachineInstanceMigrationCrd,
	components.NewVirtualMachineInstancetypeCrd,
	components.NewVirtualMachinePoolCrd,
	components.NewVirtualMachinePreferenceCrd,
	components.NewVirtualMachineRestoreCrd,
	components.NewVirtualMachineSnapshotContentCrd,
	components.NewVirtualMachineSnapshotCrd,
}

func appendAll[T any](objects []any, more []T) []any {
	for _, object := range more {
		objects = append(objects, object)
	}
	return objects
}

func main() {
	var objects []any
	for _, define := range definitions {
		definition, err := define()
		if err != nil {
			log.Fatal(err)
		}
		objects = append(objects, definition)
	}
	objects = appendAll(objects, rbac.GetAllCluster())
	objects = appendAll(objects, rbac.GetAllApiServer(namespace))
	objects = appendAll(objects, rbac.GetAllController(namespace, true))
	objects = appendAll(objects, rbac.GetAllHandler(namespace))
	objects = appendAll(objects, components.NewVirtAPIAPIServices(namespace))
	objects = append(objects,
		components.NewVirtAPIMutatingWebhookConfiguration(namespace),
		components.NewVirtAPIValidatingWebhookConfiguration(namespace))
	if err := json.NewEncoder(os.Stdout).Encode(objects); err != nil {
		log.Fatal(err)
	}
}
