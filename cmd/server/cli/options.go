package cli

import (
	"fmt"
	"path"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/radialine/radialine"
)

// flagSpec describes one flag of a command.
type flagSpec struct {
	// name is the option's name in the API.
	name, short, help string
	// location is "query" or "header" for an option of the operation, and "" for the command's own flag.
	location string
	isBool   bool
}

// apiSpec is the part of openapi.yaml that describes options.
type apiSpec struct {
	Components struct{ Parameters map[string]apiParameter }
	Paths      map[string]struct{ Get, Post, Put apiOperation }
}

type apiOperation struct{ Parameters []apiParameter }

type apiParameter struct {
	Ref                   string `yaml:"$ref"`
	Name, In, Description string
	Schema                struct{ Type string }
}

func loadAPISpec() (*apiSpec, error) {
	spec := new(apiSpec)
	if err := yaml.Unmarshal([]byte(radialine.OpenAPI), spec); err != nil {
		return nil, fmt.Errorf("parse openapi.yaml: %w", err)
	}
	return spec, nil
}

// listFlags returns a command's own flags, and then one for each query or header option of its operation.
func (spec *apiSpec) listFlags(c command) []flagSpec {
	item, flags := spec.Paths[c.path], c.flags
	for _, p := range map[string]apiOperation{"GET": item.Get, "POST": item.Post, "PUT": item.Put}[c.method].Parameters {
		if p.Ref != "" {
			p = spec.Components.Parameters[path.Base(p.Ref)]
		}
		if p.In != "path" {
			help := strings.ReplaceAll(p.Description, "`", "")
			flags = append(flags, flagSpec{name: p.Name, help: help, location: p.In, isBool: p.Schema.Type == "boolean"})
		}
	}
	return flags
}
