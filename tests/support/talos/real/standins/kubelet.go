package main

// A kubelet that runs one static pod, the real API server, as a plain process. It registers no node.

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"
)

const pkiFolder = "/var/lib/kubelet/pki"

func kubelet() {
	var config struct{ StaticPodURL string }
	must(yaml.Unmarshal(got(os.ReadFile(argument("config"))), &config))
	logIn()
	var server apiServer
	go serveHealth()
	go servePods(&server)
	for ; ; time.Sleep(time.Second) {
		if pod, found := staticPod(config.StaticPodURL, "kube-apiserver"); found {
			server.keepRunning(pod)
		}
	}
}

// A real kubelet gets its login from the controller manager, which does not run here. A test may hand one over.
func logIn() {
	if login := argument("lab-login"); login != "" {
		must(os.WriteFile(argument("kubeconfig"), got(base64.StdEncoding.DecodeString(login)), 0o600))
	}
}

func argument(name string) string {
	prefix := "--" + name + "="
	at := slices.IndexFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
	if at < 0 {
		return ""
	}
	return strings.TrimPrefix(os.Args[at], prefix)
}

func staticPod(url, name string) (core.Pod, bool) {
	var list core.PodList
	if text, err := fetch(http.DefaultClient, url); err != nil || yaml.Unmarshal(text, &list) != nil {
		return core.Pod{}, false
	}
	at := slices.IndexFunc(list.Items, func(pod core.Pod) bool { return pod.Name == name })
	if at < 0 {
		return core.Pod{}, false
	}
	return list.Items[at], true
}

func serveHealth() {
	must(http.ListenAndServe("127.0.0.1:10248", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}

// Talos polls this, and trusts the certificate that it finds in the kubelet's folder.
func servePods(server *apiServer) {
	nodeName := argument("hostname-override")
	certificate, key, err := cert.GenerateSelfSignedCertKey(nodeName, nil, nil)
	must(err)
	must(os.MkdirAll(pkiFolder, 0o755))
	must(os.WriteFile(pkiFolder+"/kubelet.crt", certificate, 0o644))
	listener := got(tls.Listen("tcp", "127.0.0.1:10250", &tls.Config{
		Certificates: []tls.Certificate{got(tls.X509KeyPair(certificate, key))},
	}))
	must(http.Serve(listener, http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.Header().Set("Content-Type", "application/json")
		json.NewEncoder(response).Encode(core.PodList{Items: server.report(nodeName)})
	})))
}
