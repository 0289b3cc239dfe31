//go:build !amd64 || noasm

package csv

func classifyBlocks(masks []byteMasks, data []byte, separator byte) {
	classifyBlocksPortable(masks, data, separator)
}
