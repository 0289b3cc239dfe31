// Command examplegen writes the synthetic tables that docs/walkthroughs.md uses. Seeds are fixed, so every
// run writes the same files.
package main

//go:generate go run . ../../examples/synthetic

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	customersHeader = "customer_id,contract,tenure_months,monthly_fee,support_calls"
	housesHeader    = "listing_id,district,area_m2,age_years,garage,price"
	demandHeader    = "date,promotion,units"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: examplegen OUTPUT_DIRECTORY")
	}
	customers, houses, days := generateCustomers(1200), generateHouses(800), generateDemand(728+14)
	files := map[string]string{
		"churn.csv":       formatCSV(customersHeader+",churned", customers[:1000]),
		"churn-new.csv":   formatCSV(customersHeader+",churned", customers[1000:]),
		"houses.csv":      formatCSV(housesHeader, houses[:600]),
		"houses-new.csv":  formatCSV(housesHeader, houses[600:]),
		"demand.csv":      formatCSV(demandHeader, days[:728]),
		"demand-new.csv":  formatCSV(demandHeader, days[728:]),
		"demand-plan.csv": formatCSV(demandHeader, clearLastColumn(days[728:])),
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func formatCSV(header string, rows []string) string {
	return header + "\n" + strings.Join(rows, "\n") + "\n"
}

func clearLastColumn(rows []string) []string {
	cleared := make([]string, len(rows))
	for i, row := range rows {
		cleared[i] = row[:strings.LastIndexByte(row, ',')+1]
	}
	return cleared
}

// generateCustomers returns subscribers whose log-odds of churning rise with a monthly contract, a short
// tenure, the fee and support calls.
func generateCustomers(rowCount int) []string {
	random := rand.New(rand.NewPCG(1, 0))
	rows := make([]string, rowCount)
	for i := range rows {
		tenure, fee := 1+random.IntN(60), 20+random.IntN(80)
		calls := int(1.8 * random.ExpFloat64())
		logit := -5.2 + 3*math.Exp(-float64(tenure)/10) + 0.015*float64(fee) + 0.7*float64(calls)
		contract := "annual"
		if random.Float64() < 0.55 {
			contract = "monthly"
			logit += 1.8
		}
		churned := "no"
		if random.Float64() < 1/(1+math.Exp(-logit)) {
			churned = "yes"
		}
		rows[i] = fmt.Sprintf("C%04d,%s,%d,%d,%d,%s", i+1, contract, tenure, fee, calls, churned)
	}
	return rows
}

// generateHouses returns sales whose price is a product of effects, with 8% log-normal noise.
func generateHouses(rowCount int) []string {
	districts := []struct {
		name                string
		pricePerSquareMeter float64
	}{{"center", 4200}, {"harbor", 3400}, {"north", 2600}, {"south", 2100}}
	random := rand.New(rand.NewPCG(2, 0))
	rows := make([]string, rowCount)
	for i := range rows {
		district := districts[random.IntN(len(districts))]
		area, age := 40+random.IntN(160), random.IntN(80)
		price := district.pricePerSquareMeter * float64(area) * (0.75 + 0.25*math.Exp(-float64(age)/20))
		garage := "no"
		if random.Float64() < 0.4 {
			garage = "yes"
			price += 20000
		}
		price *= math.Exp(0.08 * random.NormFloat64())
		rows[i] = fmt.Sprintf("H%04d,%s,%d,%d,%s,%.0f", i+1, district.name, area, age, garage, 100*math.Round(price/100))
	}
	return rows
}

// generateDemand returns daily sales with a trend, weekly and yearly seasons, and 5% noise. A promotion, on a
// random seventh of the days, raises sales by half.
func generateDemand(dayCount int) []string {
	weekdayFactors := [7]float64{0.7, 0.9, 0.9, 0.95, 1, 1.2, 1.35} // from Sunday
	start := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
	random := rand.New(rand.NewPCG(3, 0))
	rows := make([]string, dayCount)
	for day := range rows {
		date := start.AddDate(0, 0, day)
		units := (200 + 0.05*float64(day) + 20*math.Sin(2*math.Pi*float64(day)/365.25)) * weekdayFactors[date.Weekday()]
		promotion := 0
		if random.IntN(7) == 0 {
			promotion = 1
			units *= 1.5
		}
		units *= math.Exp(0.05 * random.NormFloat64())
		rows[day] = fmt.Sprintf("%s,%d,%.0f", date.Format(time.DateOnly), promotion, units)
	}
	return rows
}
