package models

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// minWorkspaceBytes is the least learn.Limits.WorkspaceBytes. Less would save little and leave a useless network.
const minWorkspaceBytes = 1 << 20

// EstimatePlanningBytes returns the memory that NewPlan needs in addition to a table: a few lists of its rows.
func EstimatePlanningBytes(rowCount int) int64 { return 80 * int64(rowCount) }

// FitMemory reduces the sizes that training selects itself until Memory is at most limit, and adds a warning. If
// no reduction suffices, it changes nothing and returns the least Memory that it found. Otherwise it returns Memory.
func (p *Plan) FitMemory(limit int64) int64 {
	if p.Memory <= limit {
		return p.Memory
	}
	leastBytes := p.Memory
	for workspaceBytes := max(limit, minWorkspaceBytes); workspaceBytes >= minWorkspaceBytes; workspaceBytes -= workspaceBytes / 16 {
		leastBytes = min(leastBytes, p.estimateWithWorkspace(workspaceBytes))
		if leastBytes <= limit {
			p.Warnings = append(p.Warnings, fmt.Sprintf("training was scaled down from %s to %s of memory, which may cost accuracy or time; "+
				"raise --max-memory to avoid that", humanize.IBytes(uint64(p.Memory)), humanize.IBytes(uint64(leastBytes))))
			p.Memory = leastBytes
			return leastBytes
		}
	}
	p.estimateWithWorkspace(0)
	return leastBytes
}

// estimateWithWorkspace sets learn.Limits.WorkspaceBytes for training, and returns the estimated memory.
func (p *Plan) estimateWithWorkspace(workspaceBytes int64) (bytes int64) {
	if p.forecast != nil {
		p.forecast.SetWorkspaceBytes(workspaceBytes)
		return p.forecast.EstimateMemory()
	}
	p.tabular.SetWorkspaceBytes(workspaceBytes)
	for _, c := range p.candidates {
		candidateBytes, _ := p.tabular.EstimateMemory(c, len(p.candidates) > 1) // selectCandidates has removed the invalid ones.
		bytes = max(bytes, candidateBytes)
	}
	return bytes
}
