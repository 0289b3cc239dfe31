//go:build deploy

package deploy_test

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

type resource struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		Template struct {
			Spec struct{ Containers []container }
		}
	}
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		From        struct {
			Secret struct{ Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

type probe struct {
	Get struct{ Path string } `yaml:"httpGet"`
}

// resolveEnvironment resolves secrets and $(NAME) as the kubelet does.
func (c container) resolveEnvironment(secret map[string]string) (entries []string) {
	var substitutions []string
	for _, variable := range c.Env {
		value := strings.NewReplacer(substitutions...).Replace(variable.Value) + secret[variable.From.Secret.Key]
		substitutions = append(substitutions, "$("+variable.Name+")", value)
		entries = append(entries, variable.Name+"="+value)
	}
	return entries
}

// The rendered Deployments' arguments and variables start real servers, which must pass the probes.
func TestKubernetesRender(t *testing.T) {
	var rendered []string
	for document := range strings.SplitSeq(string(runCommand(t, "", "kustomize", "build", "kubernetes")), "\n---\n") {
		var r resource
		if err := yaml.Unmarshal([]byte(document), &r); err != nil {
			t.Fatal(err)
		}
		rendered = append(rendered, r.Kind)
		for _, c := range r.Spec.Template.Spec.Containers {
			t.Run(r.Metadata.Name, func(t *testing.T) {
				secret := map[string]string{"api-keys": "admin:" + adminKey, "monitor-key": monitorKey}
				s := servertest.Spawn(t, storetest.SQLite(t), c.resolveEnvironment(secret), c.Args...)
				for _, p := range []probe{c.Startup, c.Liveness, c.Readiness} {
					s.Get(p.Get.Path).RequireStatus(200)
				}
				s.Get("/metrics").RequireStatus(401)
				s.WithKey(adminKey).Get("/metrics").RequireStatus(200)
				s.WithKey(monitorKey).Get("/metrics").RequireStatus(200)
			})
		}
	}
	slices.Sort(rendered)
	expected := []string{
		"ConfigMap", "Deployment", "Deployment", "HorizontalPodAutoscaler", "HorizontalPodAutoscaler",
		"PodDisruptionBudget", "PrometheusRule", "Service", "Service", "ServiceMonitor",
	}
	if !slices.Equal(rendered, expected) {
		t.Errorf("got %v, expected %v", rendered, expected)
	}
}
