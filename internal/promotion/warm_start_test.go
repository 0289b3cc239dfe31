package promotion_test

import (
	"fmt"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestOrdinaryUpdatesGoLiveAndCorruptOnesDoNot(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t)
	for target, options := range map[string]string{"price": priceModel, "churn": churnModel} {
		s.Train("model="+target+"&"+options, newSales(rowCount, 1).String())
		query := fmt.Sprintf("model=%[1]s&from=%[1]s&target=%[1]s&params.forgetting=0.999", target)
		for i, batchRows := range []int{1, 5, 12, 32, 32, 60, 100, 300, 32, 1000, 45, 32} {
			requirePromoted(t, s.Train(query, newSales(batchRows, uint64(i+2)).String()))
		}
		for _, batchRows := range []int{32, 300} {
			corrupt := newSales(batchRows, 99).scale("price", 2.2).relabel("churn", map[string]string{"Yes": "No", "No": "Yes"})
			requireBlocked(t, s.Train(query, corrupt.String()), "live_score")
		}
	}
}
