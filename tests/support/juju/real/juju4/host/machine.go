package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Juju's cloud reads this folder: a file for each running machine, which holds its address.
const addressBook = shared + "/addresses/"

func homeOf(name string) string { return shared + "/machines/" + name }

// nextNumber is one that no other machine has had.
func nextNumber() int {
	check(os.MkdirAll(shared+"/numbers", 0o755))
	for number := 1; ; number++ {
		err := os.Mkdir(fmt.Sprint(shared, "/numbers/", number), 0o755)
		if !errors.Is(err, os.ErrExist) {
			check(err)
			return number
		}
	}
}

// startMachine takes the agent's config on its input.
func startMachine(name, id, ubuntu string) {
	home, number := homeOf(name), nextNumber()
	address := fmt.Sprintf("10.77.%d.%d", 1+number/250, 1+number%250)
	write(home+"/data/agents/machine-"+id+"/agent.conf", string(must(io.ReadAll(os.Stdin))))
	check(os.MkdirAll(home+"/log", 0o755))

	machine := exec.Command(self, "machine", name, id, ubuntu, address)
	machine.Stderr = must(os.Create(home + "/host.log"))
	machine.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true, Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
	}
	plugged := must(machine.StdinPipe())
	check(machine.Start())
	pid, link := strconv.Itoa(machine.Process.Pid), fmt.Sprint("machine", number)
	run("ip", "link", "add", link, "master", "eth0", "up", "type", "veth", "peer", "name", "eth0", "netns", pid)
	plugged.Close()
	write(home+"/pid", pid)
	write(addressBook+name, address)
}

func serveMachine(name, id, ubuntu, address string) {
	requireOwnNamespaces()
	// Its input ends once it has a network card.
	must(io.ReadAll(os.Stdin))
	run("ip", "link", "set", "lo", "up")
	run("ip", "link", "set", "eth0", "up")
	run("ip", "address", "add", address+"/16", "dev", "eth0")
	check(syscall.Sethostname([]byte(name)))

	home := homeOf(name)
	write(home+"/os-release", osRelease(ubuntu))
	check(syscall.Mount(home+"/os-release", "/etc/os-release", "", syscall.MS_BIND, ""))
	bind(home+"/data", dataDir)
	bind(home+"/log", "/var/log/juju")
	mountProc("/proc")
	mount("tmpfs", "tmpfs", "/tmp", 0, "")
	mount("tmpfs", "tmpfs", "/run", 0, "")
	superviseAgent(installTools(id), id, home+"/agent.log")
}

func stopMachine(name string) {
	if os.Remove(addressBook+name) == nil {
		syscall.Kill(must(strconv.Atoi(string(must(os.ReadFile(homeOf(name)+"/pid"))))), syscall.SIGKILL)
	}
}
