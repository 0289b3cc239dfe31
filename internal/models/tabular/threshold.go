package tabular

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// DecisionOptions holds the options that turn probabilities into classes, under the API's names.
type DecisionOptions struct {
	Positive  string   `json:"positive"`
	Threshold *float64 `json:"threshold"`
}

// apply returns target with the options that are set. A stored threshold does not carry over to another class.
func (o DecisionOptions) apply(target *features.Target, baseline eval.Baseline) (*features.Target, error) {
	if o == (DecisionOptions{}) {
		return target, nil
	}
	if target.Labels == nil {
		return nil, fault.New(fault.Unprocessable, "positive and threshold apply to a classification, and the task is regression")
	}
	changed, positive := *target, baseline.FindPositive(target)
	if o.Positive != "" {
		class := target.FindClass(o.Positive)
		if class < 0 {
			return nil, fault.New(fault.Unprocessable, "positive must be a class of the target, such as %.80q or %.80q, not %.80q", target.Labels[0].Text, target.Labels[1].Text, o.Positive)
		}
		if class != positive {
			positive, changed.Threshold = class, nil
		}
	}
	if positive < 0 {
		return nil, fault.New(fault.Unprocessable, "threshold needs the option positive, since the target has %d classes", len(target.Labels))
	}
	changed.Positive = &positive
	if o.Threshold != nil {
		if !(*o.Threshold >= 0 && *o.Threshold <= 1) {
			return nil, fault.New(fault.Invalid, "threshold must be a probability from 0 to 1, not %g", *o.Threshold)
		}
		changed.Threshold = o.Threshold
	}
	return &changed, nil
}

// planDecision fixes the positive class, so that it is the same on every subset of the rows. An automatic
// threshold is validated here, and selected after training.
func (p *Plan) planDecision() (err error) {
	options, frequencies := p.options.Decision, eval.Baseline{}
	if p.options.IsThresholdAutomatic {
		options.Threshold = new(0.5)
	}
	if p.Task == learn.Classification {
		frequencies = eval.NewBaseline(p.Target, features.Outcomes{Classes: p.outcomes.Classes})
		if from := p.options.From; from != nil {
			frequencies = from.baseline
		}
		if positive := frequencies.FindPositive(p.Target); positive >= 0 {
			target := *p.Target
			target.Positive = &positive
			p.Target = &target
		}
	}
	p.Target, err = options.apply(p.Target, frequencies)
	return err
}

// selectThreshold returns t.Target with the threshold that maximizes the metric. It avoids the validation rows,
// which would bias their metrics, if tuning has held out as many others.
func (t *training) selectThreshold(outOfSample eval.Set, v *validation) *features.Target {
	if v != nil {
		outOfSample = v.set
		if inner := v.fit.OutOfSample; hasEnoughScores(inner) && len(inner.Rows) >= len(v.scores.Rows) {
			outOfSample = t.newEvaluationSet(v.predictor, inner, v.set.Baseline)
		}
	}
	target := *t.Target
	target.Threshold = new(outOfSample.SelectThreshold(*target.Positive, t.options.Metric))
	return &target
}

// describeUnpredictedClass returns a warning about the most frequent class that the model never predicts, or "".
func (t *training) describeUnpredictedClass(trainSet, outOfSample eval.Set) string {
	// A class with fewer out-of-sample rows may be absent from their predictions by chance.
	const minOutOfSampleRows = 10
	if t.Task != learn.Classification || t.Rows.Count < minRowsToSplit {
		return ""
	}
	unpredicted := slices.Concat(trainSet.ListUnpredictedClasses(t.Target, 1), outOfSample.ListUnpredictedClasses(t.Target, minOutOfSampleRows))
	if len(unpredicted) == 0 {
		return ""
	}
	class := unpredicted[floats.MaxIdx(table.Gather(trainSet.Baseline.Means, unpredicted))]
	if !slices.Contains(outOfSample.Actual.Classes, class) {
		outOfSample = trainSet
	}
	label := fault.Truncate(t.Target.Labels[class].Text)
	return fmt.Sprintf("the model never predicts the class %q, which is %.2g%% of the rows; it would with positive=%s and threshold=%g, or threshold=auto",
		label, 100*trainSet.Baseline.Means[class], label, outOfSample.SelectThreshold(class, eval.F1))
}

// DescribeDecision returns the positive class and the threshold, either of which may be absent.
func (m *Model) DescribeDecision() eval.Decision { return m.baseline.DescribeDecision(m.target) }
