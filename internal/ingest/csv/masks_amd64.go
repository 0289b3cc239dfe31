//go:build !noasm

package csv

// classifyBlocks is classifyBlocksPortable in SSE2, which every amd64 processor has.
func classifyBlocks(masks []byteMasks, data []byte, separator byte) {
	if len(masks) > 0 {
		classifyBlocksSSE2(masks, data[:len(masks)*blockBytes:len(data)], separator)
	}
}

//go:noescape
func classifyBlocksSSE2(masks []byteMasks, data []byte, separator byte)
