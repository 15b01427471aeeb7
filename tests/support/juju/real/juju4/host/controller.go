package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const controllerAddress = "10.77.0.1"

func serveController(folder, agentFolder, charmhubPort string) {
	requireOwnNamespaces()
	enterRoot(folder, agentFolder)
	passForUbuntu()
	run("ip", "link", "set", "lo", "up")
	// A bridge with no address of its own would take that of each machine in turn.
	run("ip", "link", "add", "eth0", "address", "02:00:00:00:00:01", "up", "type", "bridge")
	run("ip", "address", "add", controllerAddress+"/16", "dev", "eth0")
	write(addressBook+"controller", controllerAddress)

	charmhub := "127.0.0.1:" + charmhubPort
	go relay(must(net.Listen("tcp", charmhub)), "unix", shared+"/charmhub.sock")
	go relay(must(net.Listen("unix", shared+"/api.sock")), "tcp", "127.0.0.1:17070")
	superviseAgent(bootstrap("http://"+charmhub), "0", shared+"/controller.log")
}

// enterRoot leaves only the host's programs in sight, and nothing of the host that can be written but `folder`.
func enterRoot(folder, agentFolder string) {
	root := filepath.Join(folder, "root")
	mount("tmpfs", "tmpfs", root, 0, "")
	check(os.Chdir(root))
	for _, name := range []string{"dev", "run", "root", "tmp", "home/ubuntu", "var/log/juju", "var/tmp", ".host"} {
		check(os.MkdirAll(name, 0o755))
	}
	for _, name := range []string{"usr", "etc"} {
		upper, work := root+"/.changes/"+name, root+"/.work/"+name
		check(os.MkdirAll(upper, 0o755))
		check(os.MkdirAll(work, 0o755))
		mount("overlay", "overlay", name, 0, fmt.Sprintf("lowerdir=/%s,upperdir=%s,workdir=%s", name, upper, work))
	}
	links := map[string]string{
		"bin": "usr/bin", "sbin": "usr/sbin", "lib": "usr/lib", "lib64": "usr/lib64", "var/run": "/run", "dev/fd": "/proc/self/fd",
	}
	for name, target := range links {
		check(os.Symlink(target, name))
	}
	for _, device := range []string{"dev/null", "dev/zero", "dev/random", "dev/urandom"} {
		write(device, "")
		check(syscall.Mount("/"+device, device, "", syscall.MS_BIND, ""))
	}
	mountProc("proc")
	mount("sysfs", "sysfs", "sys", syscall.MS_RDONLY, "")
	bind(folder, root+shared)
	bindReadOnly(agentFolder, root+programs)
	bindReadOnly(filepath.Dir(must(os.Executable())), root+filepath.Dir(self))

	check(syscall.PivotRoot(".", ".host"))
	check(os.Chdir("/"))
	check(syscall.Unmount("/.host", syscall.MNT_DETACH))
}

func passForUbuntu() {
	check(syscall.Sethostname([]byte("controller")))
	write("/etc/os-release", osRelease("24.04"))
	// The controller dials these whatever its config says.
	write("/etc/hosts", "127.0.0.1 localhost controller streams.canonical.com cloud-images.ubuntu.com api.charmhub.io\n")
	write("/etc/resolv.conf", "nameserver 127.0.0.1\n")
	write("/etc/passwd", "root:x:0:0::/root:/bin/sh\nubuntu:x:1000:1000::/home/ubuntu:/bin/sh\nsyslog:x:104:4::/:/bin/false\n")
	write("/etc/group", "root:x:0:\nadm:x:4:\nubuntu:x:1000:\n")
	for _, program := range []string{"apt-get", "lxc", "lxd", "shutdown", "snap", "systemctl"} {
		os.Remove("/usr/sbin/" + program)
		write("/usr/bin/"+program, "#!/bin/sh\nexit 1\n")
	}
}

// bootstrap makes the controller's database, leaves the login for the tests, and returns the folder of the tools.
func bootstrap(charmhubURL string) string {
	password := rand.Text()
	seed := exec.Command(programs+"/jujuagentd", "seed")
	seed.Stderr = os.Stderr
	seed.Stdin = bytes.NewReader(must(json.Marshal(map[string]any{
		"address": controllerAddress, "password": password,
		"modelDefaults": map[string]any{
			"charmhub-url": charmhubURL, "agent-metadata-url": charmhubURL + "/tools", "image-metadata-url": charmhubURL + "/images",
			"image-metadata-defaults-disabled": true, "container-image-metadata-defaults-disabled": true,
			"enable-os-refresh-update": false, "enable-os-upgrade": false, "disable-telemetry": true,
		},
	})))
	var seeded struct{ Version, CACert string }
	check(json.Unmarshal(must(seed.Output()), &seeded))

	// The controller wants an archive of its agent to hand out. No machine asks for it.
	release := seeded.Version + "-ubuntu-amd64"
	write(shared+"/release", release)
	archive := must(exec.Command("tar", "-cz", "-C", shared, "release").Output())
	write(shared+"/downloaded-tools.txt", fmt.Sprintf(`{"version":%q,"sha256":"%x","size":%d}`, release, sha256.Sum256(archive), len(archive)))
	tools := installTools("0")
	write(tools+"/tools.tar.gz", string(archive))
	write(dataDir+"/charms/controller.charm", string(must(os.ReadFile(shared+"/controller.charm"))))

	run(tools+"/jujuagentd", "bootstrap-state", "--data-dir", dataDir, "--timeout", "10m", "--show-log")
	write(shared+"/login.json", string(must(json.Marshal(map[string]string{"username": "admin", "password": password, "caCert": seeded.CACert}))))
	return tools
}
