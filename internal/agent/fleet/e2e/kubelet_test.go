package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// startRealWorld runs Open Cluster Management's own binaries in place of the stand-ins.
func startRealWorld(t *testing.T, binaries string) *world {
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	require.False(t, slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	}),
		"the real webhook server listens on every interface, "+
			"so OCM_BIN needs a network namespace that has only loopback; see docs/reference/testing.md")

	proxyCA := filepath.Join(t.TempDir(), "proxy-ca.crt")
	require.NoError(t, os.WriteFile(proxyCA, newAuthority(t).pem(), 0o600))
	w := startServers(t, map[string]string{
		// The hub's calls to a webhook's Service then reach a local process.
		"service-cluster-ip-range":       "127.0.1.0/24",
		"requestheader-client-ca-file":   proxyCA,
		"requestheader-username-headers": "X-Remote-User",
	})
	for _, c := range []*cluster{w.hub, w.east, w.west} {
		k := &kubelet{
			cluster: c, binaries: binaries, dir: t.TempDir(), pods: map[types.UID]*process{},
			listeners: map[string]net.Listener{},
		}
		t.Cleanup(func() { k.shutDown(t) })
		c.run(t, "kubelet", k.step)
	}
	return w
}

// isRun reports whether a container's program is one that the scenarios need. Of /work, that is only the webhook.
func isRun(args []string) bool {
	return slices.Contains([]string{"/registration", "/registration-operator", "/placement", "/addon"}, args[0]) ||
		slices.Contains(args, "webhook-server")
}

// kubelet runs each Deployment of those programs as a process, with its own
// arguments, Secrets and ServiceAccount. It reports all Deployments as ready.
type kubelet struct {
	*cluster
	binaries, dir string
	pods          map[types.UID]*process
	listeners     map[string]net.Listener
}

func (k *kubelet) step(ctx context.Context) error {
	deployments, err := k.kube.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	maps.DeleteFunc(k.pods, func(uid types.UID, p *process) bool {
		if !slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.UID == uid }) {
			p.stop(syscall.SIGKILL)
		}
		return p.exited()
	})
	for _, d := range deployments.Items {
		if isRun(d.Spec.Template.Spec.Containers[0].Args) && k.pods[d.UID] == nil {
			if errStart := k.start(ctx, &d); errStart != nil {
				err = errors.Join(err, errStart)
				continue
			}
		}
		if n := *d.Spec.Replicas; d.Status.ObservedGeneration != d.Generation {
			d.Status = appsv1.DeploymentStatus{
				ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n,
				AvailableReplicas: n,
			}
			_, errStatus := k.kube.AppsV1().Deployments(d.Namespace).UpdateStatus(ctx, &d, metav1.UpdateOptions{})
			err = errors.Join(err, errStatus)
		}
	}
	return err
}

func (k *kubelet) start(ctx context.Context, d *appsv1.Deployment) error {
	pod, root := &d.Spec.Template.Spec, filepath.Join(k.dir, string(d.UID))
	container, kubeconfig := &pod.Containers[0], filepath.Join(root, "kubeconfig")
	address, err := freeAddress()
	if err = errors.Join(err, k.writeAccountKubeconfig(ctx, d.Namespace, pod.ServiceAccountName, kubeconfig),
		k.mount(ctx, d, root)); err != nil {
		return err
	}

	args := []string{}
	for _, arg := range container.Args[1:] {
		args = append(args, strings.Replace(arg, "=/", "="+root+"/", 1))
	}
	args = append(args, "--kubeconfig="+kubeconfig)
	if args[0] == "webhook-server" {
		if err := k.forward(ctx, d, address); err != nil {
			return err
		}
		_, port, _ := net.SplitHostPort(address)
		args = append(args, "--port="+port, "--certdir="+root+"/tmp/k8s-webhook-server/serving-certs",
			"--health-probe-port=0", "--metrics-port=0")
	} else {
		args = append(args, "--namespace="+d.Namespace, "--disable-leader-election", "--listen="+address)
	}
	if args[0] == "agent" {
		args = append(args, "--hub-kubeconfig-dir="+root+"/spoke/hub-kubeconfig")
	}
	cmd := exec.Command(filepath.Join(k.binaries, container.Args[0]), args...)
	cmd.Dir, cmd.Env = root, []string{"HOME=" + root, "TMPDIR=" + root}
	p, err := startProcess(cmd, filepath.Join(k.dir, d.Name+".log"))
	if err == nil {
		k.pods[d.UID] = p
	}
	return err
}

// forward leads a webhook's Service to its process. Each webhook would otherwise take the same port on every address.
func (k *kubelet) forward(ctx context.Context, d *appsv1.Deployment, address string) error {
	service, err := k.kube.CoreV1().Services(d.Namespace).Get(ctx, d.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if earlier := k.listeners[d.Name]; earlier != nil {
		_ = earlier.Close()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(service.Spec.ClusterIP, fmt.Sprint(service.Spec.Ports[0].Port)))
	if err != nil {
		return err
	}
	k.listeners[d.Name] = listener
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for from, err := listener.Accept(); err == nil; from, err = listener.Accept() {
			go relay(from, address)
		}
	}()
	return nil
}

func relay(from net.Conn, address string) {
	defer func() { _ = from.Close() }()
	if to, err := net.Dial("tcp", address); err == nil {
		go func() {
			_, _ = io.Copy(to, from)
			_ = to.Close()
		}()
		_, _ = io.Copy(from, to)
	}
}

// mount makes a pod's volumes below root. It fails while a Secret is missing, as a pod would wait.
func (k *kubelet) mount(ctx context.Context, d *appsv1.Deployment, root string) error {
	pod := &d.Spec.Template.Spec
	for _, mount := range pod.Containers[0].VolumeMounts {
		dir := filepath.Join(root, mount.MountPath)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.Secret == nil {
			continue
		}
		secret, err := k.kube.CoreV1().Secrets(d.Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for key, value := range secret.Data {
			if err := os.WriteFile(filepath.Join(dir, key), value, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *kubelet) shutDown(t *testing.T) {
	for _, p := range k.pods {
		p.stop(syscall.SIGKILL)
	}
	if logs, _ := filepath.Glob(filepath.Join(k.dir, "*.log")); t.Failed() {
		for _, file := range logs {
			t.Logf("%s:\n%s", filepath.Base(file), tail(file, 15))
		}
	}
}
