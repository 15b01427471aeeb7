// Prints, as a JSON array, the objects of cluster scope that cdi-operator installs, and its own definition.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/go-logr/logr"
	"kubevirt.io/containerized-data-importer/pkg/operator/resources"
	"kubevirt.io/containerized-data-importer/pkg/operator/resources/cluster"
	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	factory := &cluster.FactoryArgs{Namespace: "cdi", Logger: logr.Discard()}
	objects := []any{json.RawMessage(must(yaml.YAMLToJSON([]byte(resources.CDICRDs["cdi"]))))}
	for _, object := range must(cluster.CreateAllStaticResources(factory)) {
		objects = append(objects, object)
	}
	for _, object := range must(cluster.CreateAllDynamicResources(factory)) {
		objects = append(objects, object)
	}
	must(os.Stdout.Write(must(json.Marshal(objects))))
}
