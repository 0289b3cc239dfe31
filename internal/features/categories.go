package features

import (
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// The results of Categories.find for a category that is not in Levels.
const (
	rareCategory   int32 = -1
	unseenCategory int32 = -2
)

// Categories lists a categorical column's training values.
type Categories struct {
	// Levels lists the categories that are encoded individually, and Rare those that share one encoding.
	Levels []string `json:"levels"`
	Rare   []string `json:"rare,omitempty"`
	// RareTruncated means that Rare was too long to store. No category then counts as unseen.
	RareTruncated bool `json:"rare_truncated,omitempty"`

	// index holds Rare, followed by Levels.
	index *table.LabelIndex
}

func (c *Categories) buildIndex(field table.Field) {
	c.index = table.NewLabelIndex(field, slices.Concat(c.Rare, c.Levels))
}

func (c *Categories) hasRare() bool { return len(c.Rare) > 0 || c.RareTruncated }

// find returns the index of text in Levels, or rareCategory or unseenCategory.
func (c *Categories) find(text string) int32 {
	index := c.index.Find(text)
	switch {
	case index >= len(c.Rare):
		return int32(index - len(c.Rare))
	case index >= 0 || c.RareTruncated:
		return rareCategory
	}
	return unseenCategory
}

// Count returns the number of distinct results of Index.
func (c *Categories) Count() int { return len(c.Levels) + 2 }

// Index returns the index of text in Levels, or len(Levels) if it is rare, or len(Levels) + 1 if it is unseen.
func (c *Categories) Index(text string) int {
	index := int(c.find(text))
	if index < 0 {
		return len(c.Levels) - 1 - index
	}
	return index
}
