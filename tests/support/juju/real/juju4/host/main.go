// Gives Juju 4 a host that it cannot harm: a root of its own, a network with no way out, and machines made of namespaces.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// The folder that is shared with the tests.
	shared   = "/lab"
	programs = "/opt/juju"
	self     = "/opt/lab/host"
	dataDir  = "/var/lib/juju"
)

func main() {
	switch command, args := os.Args[1], os.Args[2:]; command {
	case "controller":
		serveController(args[0], args[1], args[2])
	case "start":
		startMachine(args[0], args[1], args[2])
	case "machine":
		serveMachine(args[0], args[1], args[2], args[3])
	case "stop":
		stopMachine(args[0])
	default:
		log.Fatalf("there is no command %q", command)
	}
}

// requireOwnNamespaces keeps a mistaken call from changing the real host.
func requireOwnNamespaces() {
	if os.Getpid() != 1 {
		log.Fatal("this runs only as the first process of namespaces of its own")
	}
	check(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func run(program string, args ...string) {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		log.Panicf("%s %v: %v\n%s", program, args, err, output)
	}
}

// write replaces a file, and never what a link of that name leads to.
func write(file, text string) {
	check(os.MkdirAll(filepath.Dir(file), 0o755))
	os.Remove(file)
	check(os.WriteFile(file, []byte(text), 0o755))
}

func mount(kind, source, target string, flags uintptr, options string) {
	check(os.MkdirAll(target, 0o755))
	check(syscall.Mount(source, target, kind, flags, options))
}

func bind(source, target string) { mount("", source, target, syscall.MS_BIND, "") }

func bindReadOnly(source, target string) {
	bind(source, target)
	check(syscall.Mount("", target, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
}

func mountProc(target string) {
	mount("proc", "proc", target, 0, "")
	bindReadOnly(target+"/sys", target+"/sys")
}

func osRelease(version string) string {
	return fmt.Sprintf("NAME=\"Ubuntu\"\nID=ubuntu\nVERSION_ID=%q\n", version)
}

// installTools lays out the agent as Juju would have unpacked it, and returns that folder.
func installTools(machine string) string {
	release := string(must(os.ReadFile(shared + "/release")))
	tools := filepath.Join(dataDir, "tools", release)
	write(tools+"/downloaded-tools.txt", string(must(os.ReadFile(shared+"/downloaded-tools.txt"))))
	for _, program := range []string{"jujuagentd", "jujuc"} {
		check(os.Symlink(filepath.Join(programs, program), filepath.Join(tools, program)))
	}
	check(os.Symlink(release, dataDir+"/tools/machine-"+machine))
	check(os.MkdirAll(dataDir+"/locks", 0o755))
	return tools
}

// superviseAgent does what systemd would.
func superviseAgent(tools, machine, logFile string) {
	output := must(os.Create(logFile))
	for {
		agent := exec.Command(tools+"/jujuagentd", "machine", "--data-dir", dataDir, "--machine-id", machine, "--show-log", "--log-to-stderr")
		agent.Stdout, agent.Stderr = output, output
		if agent.Run() == nil {
			time.Sleep(time.Hour)
		}
		time.Sleep(2 * time.Second)
	}
}

// relay joins a port of this network to a socket file, which is all that crosses to the tests.
func relay(listener net.Listener, network, address string) {
	for {
		near := must(listener.Accept())
		go func() {
			defer near.Close()
			far, err := net.Dial(network, address)
			if err != nil {
				return
			}
			go func() { io.Copy(far, near); far.Close() }()
			io.Copy(near, far)
		}()
	}
}
