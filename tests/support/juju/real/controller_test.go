// Runs Juju's own API server on its dummy cloud, with the worker that registers cross-model relations.
// No agent runs, so `tend` does the little of their work that lets things come and go.
package lab

import (
	"encoding/json"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/juju/clock"
	"github.com/juju/loggo"
	"github.com/juju/names/v5"
	"github.com/juju/worker/v3"
	gc "gopkg.in/check.v1"

	"github.com/juju/juju/api"
	"github.com/juju/juju/api/controller/crossmodelrelations"
	"github.com/juju/juju/core/network"
	"github.com/juju/juju/core/secrets"
	"github.com/juju/juju/internal/worker/apicaller"
	"github.com/juju/juju/internal/worker/remoterelations"
	jujutesting "github.com/juju/juju/juju/testing"
	"github.com/juju/juju/state"
	coretesting "github.com/juju/juju/testing"
)

// Juju's suite clears the environment.
var charmhubURL, reportFile = os.Getenv("LAB_CHARMHUB"), os.Getenv("LAB_REPORT")

const agentPassword, agentNonce = "the-controller-machine's-password", "nonce"

type controller struct {
	jujutesting.JujuConnSuite
	agent   api.Info
	workers map[string]func()
}

var _ = gc.Suite(&controller{
	// The controller's own model takes no defaults, and would ask the real Charmhub.
	JujuConnSuite: jujutesting.JujuConnSuite{ConfigAttrs: map[string]any{"charmhub-url": charmhubURL}},
	workers:       map[string]func(){},
})

func Test(t *testing.T) { coretesting.MgoTestPackage(t) }

// TestServe serves until it is told to stop.
func (s *controller) TestServe(c *gc.C) {
	loggo.ResetLogging()
	info := s.APIInfo(c)
	address, err := network.ParseMachineHostPort(info.Addrs[0])
	c.Assert(err, gc.IsNil)
	// The worker is given no address of machine scope.
	loopback := network.SpaceAddresses{network.NewSpaceAddress("127.0.0.1", network.WithScope(network.ScopeCloudLocal))}
	c.Assert(s.State.SetAPIHostPorts([]network.SpaceHostPorts{network.SpaceAddressesWithPort(loopback, address.Port())}), gc.IsNil)
	c.Assert(s.State.UpdateModelConfigDefaultValues(map[string]any{"charmhub-url": charmhubURL}, nil, nil), gc.IsNil)

	machine, err := s.State.AddMachine(state.UbuntuBase("22.04"), state.JobManageModel)
	c.Assert(err, gc.IsNil)
	c.Assert(machine.SetPassword(agentPassword), gc.IsNil)
	c.Assert(machine.SetProvisioned("controller", "", agentNonce, nil), gc.IsNil)
	s.agent = *info
	s.agent.Tag, s.agent.Password, s.agent.Nonce = machine.Tag(), agentPassword, agentNonce

	report, _ := json.Marshal(map[string]any{
		"addresses": info.Addrs, "caCert": info.CACert, "username": info.Tag.Id(), "password": info.Password,
	})
	c.Assert(os.WriteFile(reportFile, report, 0o600), gc.IsNil)

	stopped := make(chan os.Signal, 1)
	signal.Notify(stopped, syscall.SIGTERM, syscall.SIGINT)
	for {
		select {
		case <-stopped:
			for _, stop := range s.workers {
				stop()
			}
			return
		case <-time.After(300 * time.Millisecond):
			uuids, _ := s.State.AllModelUUIDs()
			for _, uuid := range uuids {
				if uuid != s.State.ModelUUID() {
					s.tend(uuid)
				}
			}
		}
	}
}

// tend ignores errors: whatever fails is tried again on the next round.
func (s *controller) tend(uuid string) {
	st, err := s.StatePool.Get(uuid)
	if err != nil {
		return
	}
	defer st.Release()
	if _, err := s.Controller.Model(uuid); err != nil {
		// The cache can miss a model, and then refuses logins to it until the model changes, as agents would see to.
		if model, err := st.Model(); err == nil {
			model.SetSLA("unsupported", time.Now().String(), nil)
		}
	} else if s.workers[uuid] == nil {
		s.startRemoteRelations(uuid)
	}
	assignments, _ := st.AllUnitAssignments()
	for _, assignment := range assignments {
		st.AssignStagedUnits([]string{assignment.Unit})
	}
	st.Cleanup(func(*secrets.URI, int) error { return nil })
	machines, _ := st.AllMachines()
	for _, machine := range machines {
		units, _ := machine.Units()
		for _, unit := range units {
			if unit.Life() != state.Alive && unit.EnsureDead() == nil {
				unit.Remove()
			}
		}
		if machine.Life() != state.Alive && machine.EnsureDead() == nil {
			machine.Remove()
		}
	}
	if model, err := st.Model(); err == nil && model.Life() != state.Alive && st.ProcessDyingModel() == nil {
		if stop := s.workers[uuid]; stop != nil {
			stop()
			delete(s.workers, uuid)
		}
		st.RemoveDyingModel()
	}
}

func (s *controller) startRemoteRelations(uuid string) {
	info := s.agent
	info.ModelTag = names.NewModelTag(uuid)
	connection, err := api.Open(&info, api.DialOpts{})
	if err != nil {
		println("cannot log in as the controller's agent:", err.Error())
		return
	}
	running, err := remoterelations.New(remoterelations.Config{
		ModelUUID:       uuid,
		RelationsFacade: remoterelations.NewRemoteRelationsFacade(connection),
		NewRemoteModelFacadeFunc: func(remote *api.Info) (remoterelations.RemoteModelRelationsFacadeCloser, error) {
			remote.Tag = names.NewUserTag(api.AnonymousUsername)
			connection, err := apicaller.NewExternalControllerConnection(remote)
			if err != nil {
				return nil, err
			}
			return crossmodelrelations.NewClient(connection), nil
		},
		Clock:  clock.WallClock,
		Logger: loggo.GetLogger("remoterelations"),
	})
	if err != nil {
		panic(err)
	}
	s.workers[uuid] = func() { worker.Stop(running); connection.Close() }
}
