//go:build !amd64 || noasm

package f32

// These kernels have assembly only for amd64.

func normalizeGroups(row []float32, background float32) { normalizeGroupsGo(row, background) }

func backpropagateGroups(gradients, activations []float32) {
	backpropagateGroupsGo(gradients, activations)
}

func updateAdam(a *Adam, step AdamStep) { updateAdamGo(a, step) }
