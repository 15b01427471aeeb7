// One boot of one node: Talos's init in namespaces of its own, as a user that owns nothing on the host.
// Its one argument is a Machine as JSON. It ends when the node reboots, and takes the node along when it is killed.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
)

type Machine struct {
	// Holds the node's `state`, `var` and `boot`, and an empty `root`.
	Folder string
	Cgroup string
	// The host's id for the node's root, and how many follow it.
	FirstID, IDs int
	// Its end of the cable to the bridge is eth0.
	Cable, Bridge, MAC, Address, Gateway, Hostname string
	// Files of the host, by their paths on the node.
	Files map[string]string
}

func main() {
	var machine Machine
	must(json.Unmarshal([]byte(os.Args[1]), &machine))
	if os.Getpid() != 1 {
		powerOn(machine)
		return
	}
	// Closed once the cable is in.
	got(io.ReadAll(os.Stdin))
	enterRoot(machine)
	must(syscall.Exec("/sbin/init", []string{"/sbin/init"}, []string{"PLATFORM=container"}))
}

func powerOn(machine Machine) {
	// The parent whose death kills the node is this thread.
	runtime.LockOSThread()
	ids := []syscall.SysProcIDMap{{HostID: machine.FirstID, Size: machine.IDs}}
	node := exec.Command(os.Args[0], os.Args[1:]...)
	node.Stdout, node.Stderr = os.Stdout, os.Stderr
	node.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Unshareflags:               syscall.CLONE_NEWCGROUP,
		UidMappings:                ids,
		GidMappings:                ids,
		GidMappingsEnableSetgroups: true,
		Credential:                 &syscall.Credential{},
		UseCgroupFD:                true,
		CgroupFD:                   got(syscall.Open(machine.Cgroup, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)),
		Pdeathsig:                  syscall.SIGKILL,
	}
	cabled := got(node.StdinPipe())
	must(node.Start())
	plugIn(machine, strconv.Itoa(node.Process.Pid))
	must(cabled.Close())
	must(node.Wait())
}

func plugIn(machine Machine, pid string) {
	run("ip", "link", "add", machine.Cable, "type", "veth", "peer", "name", "eth0", "netns", pid)
	run("ip", "link", "set", machine.Cable, "master", machine.Bridge, "up")
	for _, words := range [][]string{
		{"link", "set", "lo", "up"},
		{"link", "set", "eth0", "address", machine.MAC, "up"},
		{"address", "add", machine.Address, "dev", "eth0"},
		{"route", "add", "default", "via", machine.Gateway},
	} {
		run("nsenter", append([]string{"--net", "--target", pid, "ip"}, words...)...)
	}
}

func run(program string, words ...string) {
	if output, err := exec.Command(program, words...).CombinedOutput(); err != nil {
		log.Fatalf("%s %v: %s", program, words, output)
	}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func got[T any](value T, err error) T {
	must(err)
	return value
}
