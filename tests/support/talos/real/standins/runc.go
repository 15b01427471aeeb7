package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type object = map[string]any

// runc takes out of a container's spec what a user namespace cannot grant, and hands over to the real one.
func runc() {
	if at := slices.Index(os.Args, "--bundle"); at > 0 {
		dropPrivileges(filepath.Join(os.Args[at+1], "config.json"))
	}
	must(syscall.Exec("/usr/bin/runc.real", os.Args, os.Environ()))
}

func dropPrivileges(file string) {
	var spec object
	decoder := json.NewDecoder(bytes.NewReader(got(os.ReadFile(file))))
	decoder.UseNumber()
	must(decoder.Decode(&spec))

	process, linux := spec["process"].(object), spec["linux"].(object)
	delete(process, "oomScoreAdj")
	delete(process, "rlimits")
	delete(linux, "resources")
	delete(linux, "devices")
	spec["mounts"] = slices.DeleteFunc(spec["mounts"].([]any), func(mount any) bool {
		return strings.HasPrefix(mount.(object)["destination"].(string)+"/", "/sys/")
	})
	must(os.WriteFile(file, got(json.Marshal(spec)), 0o644))
}
