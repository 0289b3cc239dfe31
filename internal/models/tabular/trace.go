package tabular

import "github.com/radialine/radialine/internal/models/learn"

// AddTraceEncoding records in trace how m encodes its inputs and classes. trace may be nil.
func (m *Model) AddTraceEncoding(trace *learn.Trace) {
	if trace == nil {
		return
	}
	names, center, scale := m.encoder.DescribeInputs()
	for i, name := range names {
		trace.Inputs = append(trace.Inputs, learn.TraceInput{Name: name, Center: center[i], Scale: scale[i]})
	}
	trace.Classes = m.target.ClassesJSON()
}
