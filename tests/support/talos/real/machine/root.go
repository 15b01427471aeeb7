package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// What Talos expects of its image.
var (
	folders = strings.Fields(`
		usr/bin usr/share/spdx usr/lib/modules usr/lib/firmware usr/libexec/kubernetes usr/local/share
		usr/local/lib/kubelet/credentialproviders lib opt etc/cri/conf.d/hosts etc/kubernetes/manifests etc/cni/net.d
		etc/selinux/targeted/contexts/files`)
	emptyFiles = strings.Fields(`
		usr/etc/in-container etc/os-release etc/nfsmount.conf etc/extensions.yaml etc/hosts etc/machine-id
		etc/cri/conf.d/00-base.part etc/cri/conf.d/cri.toml etc/cri/conf.d/01-registries.part
		etc/cri/conf.d/20-customization.part etc/cri/conf.d/base-spec.json etc/ssl/certs/ca-certificates.crt
		etc/iscsi/initiatorname.iscsi etc/nvme/hostid etc/nvme/hostnqn`)
	links = map[string]string{"bin": "usr/bin", "sbin": "usr/bin", "lib/modules": "../usr/lib/modules"}
	// Talos sets these even in a container, and they are the host's.
	hostSettings = strings.Fields(`
		kernel/panic kernel/pid_max vm/overcommit_memory fs/aio-max-nr fs/inotify/max_user_instances`)
)

// enterRoot builds the node's file system, and leaves the host's behind.
func enterRoot(machine Machine) {
	must(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	root := filepath.Join(machine.Folder, "root")
	mount("tmpfs", root, "mode=755")
	must(os.Chdir(root))

	for _, folder := range folders {
		must(os.MkdirAll(folder, 0o755))
	}
	for _, file := range emptyFiles {
		write(file, "")
	}
	for link, target := range links {
		must(os.Symlink(target, link))
	}
	write("etc/hostname", machine.Hostname)
	write("etc/resolv.conf", "nameserver "+machine.Gateway+"\n")
	write("etc/containerd/config.toml", "version = 2\ndisabled_plugins = [\"io.containerd.grpc.v1.cri\"]\n")
	write("etc/cri/containerd.toml", "version = 2\n")
	for target, source := range machine.Files {
		write(target, "")
		bind(source, target)
	}

	for _, folder := range []string{"run", "tmp", "system", "sys", "dev"} {
		mount("tmpfs", folder, "mode=755")
	}
	bind("etc/cni", "etc/cni")
	for target, source := range map[string]string{"system/state": "state", "var": "var", "boot": "boot"} {
		must(os.MkdirAll(target, 0o755))
		bind(filepath.Join(machine.Folder, source), target)
	}
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		write("dev/"+device, "")
		bind("/dev/"+device, "dev/"+device)
	}
	mount("cgroup2", "sys/fs/cgroup", "")
	mountProc()

	must(syscall.PivotRoot(".", "."))
	must(syscall.Unmount(".", syscall.MNT_DETACH))
	must(os.Chdir("/"))
}

// mountProc hides the host's disks and settings, and gives this boot an id and a command line of its own.
func mountProc() {
	mount("proc", "proc", "")
	for _, folder := range []string{"proc/sys/kernel", "proc/sys/vm", "proc/sys/fs"} {
		bind(folder, folder)
		locked := syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOEXEC
		must(syscall.Mount("", folder, "", uintptr(syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY|locked), ""))
	}
	for _, setting := range hostSettings {
		cover("proc/sys/"+setting, string(got(os.ReadFile("proc/sys/"+setting))))
	}
	for _, file := range []string{"proc/partitions", "proc/diskstats", "proc/swaps"} {
		cover(file, "")
	}
	cover("proc/sys/kernel/random/boot_id", string(got(os.ReadFile("proc/sys/kernel/random/uuid"))))
	installed, _ := os.ReadFile("boot/cmdline")
	cover("proc/cmdline", string(installed)+"\n")
}

// cover lays a plain file over one of the kernel's.
func cover(target, content string) {
	plain := filepath.Join("run/covers", target)
	write(plain, content)
	bind(plain, target)
}

func write(file, content string) {
	must(os.MkdirAll(filepath.Dir(file), 0o755))
	must(os.WriteFile(file, []byte(content), 0o644))
}

func mount(kind, target, options string) {
	must(os.MkdirAll(target, 0o755))
	must(syscall.Mount(kind, target, kind, 0, options))
}

func bind(source, target string) {
	if err := syscall.Mount(source, target, "", syscall.MS_BIND, ""); err != nil {
		must(&os.LinkError{Op: "bind", Old: source, New: target, Err: err})
	}
}
