//go:build !(amd64 || arm64) || noasm

package kernel

func selectKernelSet() kernelSet { return newPortableSet() }
