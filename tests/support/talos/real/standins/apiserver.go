package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// The kubelet's container shares the node's processes, and so can reach its files.
	nodeRoot = "/proc/1/root"
	backOff  = 10 * time.Second
)

type apiServer struct {
	sync.Mutex
	pod       *core.Pod
	process   *os.Process
	ended     chan struct{}
	startedAt time.Time
	starts    int
}

// keepRunning starts the pod anew when it has changed, and after a back-off when it has ended.
func (s *apiServer) keepRunning(pod core.Pod) {
	s.Lock()
	defer s.Unlock()
	if s.pod != nil {
		if reflect.DeepEqual(*s.pod, pod) && (s.isRunning() || time.Since(s.startedAt) < backOff) {
			return
		}
		s.process.Kill()
		<-s.ended
	}
	words := pod.Spec.Containers[0].Command
	command := &exec.Cmd{Path: words[0], Dir: "/", Stdout: os.Stdout, Stderr: os.Stderr}
	for _, word := range words {
		command.Args = append(command.Args, strings.ReplaceAll(word, "$(POD_IP)", ownAddress()))
	}
	command.SysProcAttr = &syscall.SysProcAttr{Chroot: nodeRoot}
	must(command.Start())
	ended := make(chan struct{})
	go func() { command.Wait(); close(ended) }()
	s.pod, s.process, s.ended, s.startedAt = &pod, command.Process, ended, time.Now()
	s.starts++
}

func (s *apiServer) isRunning() bool {
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

func (s *apiServer) report(nodeName string) []core.Pod {
	s.Lock()
	defer s.Unlock()
	if s.pod == nil {
		return nil
	}
	container := core.ContainerStatus{
		Name:        s.pod.Name,
		Image:       s.pod.Spec.Containers[0].Image,
		ContainerID: fmt.Sprintf("process://%d-%d", s.startedAt.Unix(), s.starts),
	}
	condition := core.PodCondition{Type: core.PodReady, Status: core.ConditionFalse}
	if s.isRunning() {
		container.State.Running = &core.ContainerStateRunning{StartedAt: meta.NewTime(s.startedAt)}
		container.Ready = isListening()
	} else {
		container.State.Waiting = &core.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	}
	if container.Ready {
		condition.Status = core.ConditionTrue
	}
	return []core.Pod{{
		ObjectMeta: meta.ObjectMeta{
			Name:        s.pod.Name + "-" + nodeName,
			Namespace:   s.pod.Namespace,
			Annotations: map[string]string{"kubernetes.io/config.source": "http"},
		},
		Status: core.PodStatus{
			Phase:             core.PodRunning,
			Conditions:        []core.PodCondition{condition},
			ContainerStatuses: []core.ContainerStatus{container},
		},
	}}
}

func isListening() bool {
	dialer := &net.Dialer{Timeout: 2 * time.Second}
	connection, err := tls.DialWithDialer(dialer, "tcp", "127.0.0.1:6443", &tls.Config{InsecureSkipVerify: true})
	return err == nil && connection.Close() == nil
}

func ownAddress() string {
	addresses := got(got(net.InterfaceByName("eth0")).Addrs())
	return addresses[0].(*net.IPNet).IP.String()
}

func fetch(client *http.Client, url string) ([]byte, error) {
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
