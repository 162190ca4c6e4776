package mpitest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Slurm is a cluster that a test runs on this machine, with a key, ports and folders of its own.
// Its nodes claim 64 cores and 4 GPUs each.
type Slurm struct{ dir string }

const slurmSettings = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={dir}/munge.socket
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/%n
TmpFS={dir}/%n
SlurmctldPidFile={dir}/controller.pid
SlurmdPidFile={dir}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
LaunchParameters=use_interactive_step
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
PropagateResourceLimits=NONE
MessageTimeout=60
ReturnToService=2
MailProg=/bin/true
GresTypes=gpu
PartitionName=all Nodes=ALL Default=YES
NodeName=DEFAULT CPUs=64 RealMemory=4000 Gres=gpu:4
`

// StartSlurm starts the daemons for so many nodes, and stops them when the test ends.
func StartSlurm(t *testing.T, nodes int) *Slurm {
	for _, program := range []string{"munged", "slurmctld", "slurmd", "srun", "script"} {
		require(t, program)
	}
	dir, err := os.MkdirTemp("", "slurm") // the test's own folder has too long a name for a socket
	must(t, err)
	s := &Slurm{dir}
	runtime.LockOSThread() // the daemons end with the thread that starts them
	t.Cleanup(func() {
		if t.Failed() {
			s.showLogs(t)
		}
		_ = os.RemoveAll(dir) // it is among the temporary files
		runtime.UnlockOSThread()
	})
	s.configure(t, nodes)
	s.startDaemon(t, "munge", "munged", "--foreground", "--force", "--origin=127.0.0.1", "--key-file=key",
		"--socket="+dir+"/munge.socket", "--pid-file=munge.pid", "--seed-file=seed")
	Await(t, "munged", func() bool { return exists(dir + "/munge.socket") })
	s.startDaemon(t, "controller", "slurmctld", "-D", "-c")
	Await(t, "slurmctld", func() bool { return strings.Contains(s.Ask("scontrol", "ping"), "UP") })
	for node := range nodes {
		s.startDaemon(t, nodeName(node), "slurmd", "-D", "-N", nodeName(node))
	}
	Await(t, "the nodes", func() bool {
		return s.Ask("sinfo", "--noheader", "--format=%t %D") == fmt.Sprint("idle ", nodes)
	})
	t.Cleanup(func() {
		s.Ask("scancel", "--partition=all")
		Await(t, "the end of all jobs", func() bool { return s.Ask("squeue", "--noheader") == "" })
	})
	return s
}

func nodeName(node int) string { return fmt.Sprint("node", node) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *Slurm) configure(t *testing.T, nodes int) {
	me, err := user.Current()
	must(t, err)
	ports := freePorts(t, 1+nodes)
	blanks := strings.NewReplacer("{dir}", s.dir, "{user}", me.Username, "{port}", ports[nodes])
	settings := blanks.Replace(slurmSettings)
	if hostIsLoopback(t) { // the daemons can listen on all addresses or on the host's own, and on no other
		settings += "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny\n"
	}
	for node := range nodes {
		settings += fmt.Sprintf("NodeName=%s NodeHostname=localhost NodeAddr=127.0.0.1 Port=%s\n",
			nodeName(node), ports[node])
		must(t, os.Mkdir(filepath.Join(s.dir, nodeName(node)), 0o700))
	}
	for name, text := range map[string]string{
		"slurm.conf": settings, "key": rand.Text() + rand.Text(), "gres.conf": "Name=gpu File=" + s.dir + "/gpu[0-3]\n",
		"gpu0": "", "gpu1": "", "gpu2": "", "gpu3": "",
	} {
		must(t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	}
}

func hostIsLoopback(t *testing.T) bool {
	host, err := os.Hostname()
	must(t, err)
	hosts, _ := os.ReadFile("/etc/hosts") // without it, the host is taken to have another address
	for line := range strings.Lines(string(hosts)) {
		if words := strings.Fields(line); slices.Contains(words, host) {
			return words[0] == "127.0.0.1"
		}
	}
	return false
}

// freePorts looks below the ports that the system hands out, so that no other test's socket takes one meanwhile.
func freePorts(t *testing.T, count int) (ports []string) {
	for port := 20000 + os.Getpid()%500*20; len(ports) < count && port < 32768; port++ {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil && listener.Close() == nil {
			ports = append(ports, fmt.Sprint(port))
		}
	}
	if len(ports) < count {
		t.Fatal("there are too few free ports")
	}
	return ports
}

// environment leads to this cluster, and to no real one that the tests may run on.
func (s *Slurm) environment(inherited []string) []string {
	ofSlurm := func(setting string) bool {
		prefix, _, _ := strings.Cut(setting, "_")
		return slices.Contains([]string{"SLURM", "SBATCH", "SALLOC", "SRUN", "PMI", "PMIX"}, prefix)
	}
	return append(slices.DeleteFunc(inherited, ofSlurm), "SLURM_CONF="+s.dir+"/slurm.conf")
}

// program prepares a command that outlives the test's context, as the cleanup needs.
func (s *Slurm) program(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), name, args...)
	command.Env, command.Dir = s.environment(os.Environ()), s.dir
	return command
}

func (s *Slurm) startDaemon(t *testing.T, name, program string, args ...string) {
	log, err := os.Create(filepath.Join(s.dir, name+".log"))
	must(t, err)
	daemon := s.program(program, args...)
	daemon.Stdout, daemon.Stderr = log, log
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, errors.Join(daemon.Start(), log.Close()))
	t.Cleanup(func() {
		_ = daemon.Process.Kill() // it may have ended
		_ = daemon.Wait()
	})
}

func (s *Slurm) showLogs(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, "*.log")) // the pattern is valid
	for _, path := range paths {
		text, _ := os.ReadFile(path) // whatever can be read
		t.Logf("%s ends with\n%s", filepath.Base(path), text[max(0, len(text)-1000):])
	}
}

// Ask returns what one of Slurm's programs prints, or "" if it fails.
func (s *Slurm) Ask(program string, args ...string) string {
	output, _ := s.program(program, args...).Output()
	return strings.TrimSpace(string(output))
}

// Terminal prepares to run a line of the shell at a terminal, at which the given text is typed.
// Open MPI's ranks talk over TCP, since they take the nodes for separate machines.
// PMIx has one kind of fence: with Slurm's mix of two, MPI_Init now and then crashes on a busy machine.
func (s *Slurm) Terminal(t *testing.T, line, typed string) *exec.Cmd {
	command := newCommand(t, "script", "--quiet", "--return", "--command", line, os.DevNull)
	command.Env = append(s.environment(append(command.Env, OverTCP()...)), "UCX_TLS=self,sm", "SHELL=/bin/sh",
		"SLURM_PMIX_FENCE=tree")
	keyboard, err := command.StdinPipe() // which stays open, or the terminal would hang up
	must(t, err)
	_, err = io.WriteString(keyboard, typed)
	must(t, err)
	return command
}
