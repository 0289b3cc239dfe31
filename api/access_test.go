package api_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/radialine/radialine/api"
	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// The first sentence of each operation's description lists its scopes.
func TestOperationsRequireDocumentedScopes(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--api-keys=predict:key-predict,train:key-train,monitor:key-monitor,admin:key-admin")
	for pattern, operation := range listDocumentedOperations(t) {
		method, path := splitPattern(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(pattern, "absent"))
		public := operation.Security != nil && len(*operation.Security) == 0
		assertEqual(t, pattern+" requires a key", s.Do(method, path, nil).Status == http.StatusUnauthorized, !public)
		rule, _, _ := strings.Cut(operation.Description, ".")
		for _, scope := range []string{"predict", "train", "monitor", "admin"} {
			allowed := public || scope == "admin" || rule == "Any scope" || strings.Contains(rule, "`"+scope+"`")
			assertEqual(t, pattern+" rejects "+scope, s.WithKey("key-"+scope).Do(method, path, nil).Status == http.StatusForbidden, !allowed)
		}
	}
}

func TestKeysLoadFromBothFlagsAndAreNotDisclosed(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "keys")
	if err := os.WriteFile(file, []byte("# nightly job\r\ntrain:secret:one\r\n\r\npredict:secret:one\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := servertest.New(t, "--api-keys-file="+file, "--api-keys=monitor:secret-two", "--log-level=debug")
	s.WithKey("secret:one").Train("model=m&"+fastIrisOptions, readIris(t))
	s.With("Authorization", "bearer secret:one").Post("/predict", newPredictRequest("m", newSetosaRow())).RequireStatus(200)
	s.WithKey("secret-two").Get("/metrics").RequireStatus(200)

	output := string(s.WithKey("secret-two").Delete("/models/m").AssertProblem(403, "admin").Body)
	for _, header := range []string{"", "Bearer", "Bearer secret", "Bearer secret-two2", "Bearer monitor:secret-two", "Basic secret-two", "secret-two"} {
		response := s.With("Authorization", header).Get("/models?key=secret-two").AssertProblem(401)
		assertContains(t, "WWW-Authenticate", response.Header.Get("WWW-Authenticate"), "Bearer")
		output += string(response.Body)
	}
	s.Stop()
	assertContains(t, "the log", s.Log(), `"status":401`)
	assertEqual(t, "a key was disclosed", strings.Contains(output+s.Log(), "secret"), false)
}

func TestCrossOriginRequestsAreRejectedWithoutKeys(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for _, crossOrigin := range []*servertest.Server{
		s.With("Origin", "https://elsewhere.example"), s.With("Origin", "null"), s.With("Origin", "http://127.0.0.1:1"),
		s.With("Sec-Fetch-Site", "cross-site"), s.With("Sec-Fetch-Site", "same-site"),
	} {
		crossOrigin.Post("/train?model=m&"+fastIrisOptions, readIris(t)).AssertProblem(403, "cross-origin", "--api-keys")
		crossOrigin.Get("/models").AssertProblem(403)
	}
	link := s.With("Sec-Fetch-Site", "cross-site").With("Sec-Fetch-Mode", "navigate")
	link.Get("/docs").RequireStatus(200)
	link.Post("/datasets", readIris(t)).AssertProblem(403)
	s.With("Origin", s.URL).Post("/datasets", readIris(t)).RequireStatus(201)
	assertEqual(t, "jobs", s.Get("/jobs").JSON("jobs"), "[]")
}

func TestAllowedHosts(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	hosts := []string{"localhost:8080", "[::1]:8080", "LOCALHOST.", "radialine:8080", "192.0.2.7", "ml.example", "localhost.example"}
	for flag, expected := range map[string]string{
		"--role=all":                 "+++----",
		"--allowed-hosts=ML.example": "+++--+-",
		"--allow-anonymous":          "+++++--",
		"--allowed-hosts=*":          "+++++++",
		"--api-keys=admin:k":         "+++++++",
	} {
		s, actual := servertest.New(t, flag).WithKey("k"), ""
		for _, host := range hosts {
			if response := s.With("Host", host).Get("/models"); response.Status == http.StatusOK {
				actual += "+"
			} else {
				response.AssertProblem(403, "--allowed-hosts")
				actual += "-"
			}
		}
		assertEqual(t, "hosts accepted with "+flag, actual, expected)
	}
}

func TestURLOrPathInRequestIsNotOpened(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server fetched a URL") }))
	defer site.Close()
	file := filepath.Join(t.TempDir(), "iris.csv")
	if err := os.WriteFile(file, []byte(readIris(t)), 0o600); err != nil {
		t.Fatal(err)
	}
	s := servertest.New(t)
	const train = "/train?model=m&" + fastIrisOptions
	for _, location := range []string{site.URL + "/iris.csv", file, "file://" + file} {
		for _, response := range []*servertest.Response{
			s.Post(train, location), s.Post(train, "@"+location), s.Post(train, form{"file", location}), s.Post(train, object{"instances": location}),
			s.Post(train, object{"dataset": location}), s.Post(train, object{"url": location}), s.Post("/datasets", object{"dataset": location}),
			s.Post(train+"&from="+url.QueryEscape(location), readIris(t)), s.Post("/predict", newPredictRequest(location, newSetosaRow())),
			s.Get("/datasets/" + url.PathEscape(location)), s.Get("/docs/" + location),
		} {
			if response.Status/100 == 5 || strings.Contains(string(response.Body), "sepal") {
				t.Errorf("%s returned %d: %.300s", location, response.Status, response.Body)
			}
		}
	}
	assertEqual(t, "jobs and datasets", s.Get("/jobs").JSON("jobs")+s.Get("/datasets").JSON("datasets"), "[][]")
}

func TestSuccessfulPredictionsAreNotLogged(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	s.Post("/predict", newPredictRequest("m", newSetosaRow())).RequireStatus(200)
	s.Post("/predict", newPredictRequest("absent", newSetosaRow())).RequireStatus(404)
	s.Stop()
	assertEqual(t, "lines about /train", strings.Count(s.Log(), `"path":"/train"`), 1)
	assertEqual(t, "lines about /predict", strings.Count(s.Log(), `"path":"/predict"`), 1)
}

func TestKeyWithSpaceIsRejected(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"admin:secret # ours", "admin:secret train:other"} {
		if _, err := api.ParseKeys(text); err == nil || !strings.Contains(err.Error(), "space") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q returned %v", text, err)
		}
	}
}

func TestAccessListsScopes(t *testing.T) {
	t.Parallel()
	const all = `["predict","train","monitor","feedback","admin"]`
	open := servertest.New(t).Get("/access").RequireStatus(200)
	assertEqual(t, "without keys", open.JSON("keys_required")+open.JSON("scopes"), "false"+all)

	s := servertest.New(t, "--api-keys=predict:two,monitor:two,admin:root")
	withoutKey := s.Get("/access").RequireStatus(200)
	assertEqual(t, "with no key sent", withoutKey.JSON("keys_required")+withoutKey.JSON("scopes"), "true[]")
	assertEqual(t, "a key of two scopes", s.WithKey("two").Get("/access").JSON("scopes"), `["predict","monitor"]`)
	assertEqual(t, "an admin's key", s.WithKey("root").Get("/access").JSON("scopes"), all)
	s.WithKey("wrong").Get("/access").AssertProblem(401)
}
