package main

// Talos's controllers run in container mode, in which its API refuses to reboot, upgrade and reset. So the API
// servers alone are shown a machine on metal.

import (
	"context"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"

	"github.com/siderolabs/talos/internal/app/machined/pkg/runtime"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
)

type (
	onMetal        struct{ runtime.Controller }
	metalRuntime   struct{ runtime.Runtime }
	metalState     struct{ runtime.State }
	metalPlatform  struct{ runtime.Platform }
	metalV1Alpha2  struct{ runtime.V1Alpha2State }
	metalResources struct{ state.State }
)

func (c onMetal) Runtime() runtime.Runtime           { return metalRuntime{c.Controller.Runtime()} }
func (r metalRuntime) State() runtime.State          { return metalState{r.Runtime.State()} }
func (s metalState) Platform() runtime.Platform      { return metalPlatform{s.State.Platform()} }
func (s metalState) V1Alpha2() runtime.V1Alpha2State { return metalV1Alpha2{s.State.V1Alpha2()} }
func (s metalV1Alpha2) Resources() state.State       { return metalResources{s.V1Alpha2State.Resources()} }
func (metalPlatform) Mode() runtime.Mode             { return runtime.ModeMetal }
func (metalPlatform) Name() string                   { return "metal" }

// Get gives each volume a partition, which a reset asks for. In a container they are folders.
func (r metalResources) Get(ctx context.Context, at resource.Pointer, options ...state.GetOption) (resource.Resource, error) {
	found, err := r.State.Get(ctx, at, options...)
	if volume, ok := found.(*block.VolumeStatus); ok && volume.TypedSpec().Location == "" {
		found = volume.DeepCopy()
		found.(*block.VolumeStatus).TypedSpec().Location = diskPath
	}
	return found, err
}
