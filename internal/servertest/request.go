package servertest

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
)

// Object is a JSON object.
type Object = map[string]any

// Form is a multipart form: pairs of name and value, in order. The name "file" is sent as a file.
type Form []string

// Get sends a GET.
func (s *Server) Get(path string) *Response {
	s.t.Helper()
	return s.Do(http.MethodGet, path, nil)
}

// Post sends a POST; see Do for the kinds of body.
func (s *Server) Post(path string, body any) *Response {
	s.t.Helper()
	return s.Do(http.MethodPost, path, body)
}

// Delete sends a DELETE.
func (s *Server) Delete(path string) *Response {
	s.t.Helper()
	return s.Do(http.MethodDelete, path, nil)
}

// Train posts a table to /train with the given query, waits, and requires the job to succeed.
func (s *Server) Train(query string, table any) *Response {
	s.t.Helper()
	return s.Post("/train?wait=2m&"+query, table).RequireStatus(http.StatusOK)
}

// Do sends a request. A string or []byte body is sent unchanged, a Form as multipart, and any other
// value but nil as JSON.
func (s *Server) Do(method, path string, body any) *Response {
	s.t.Helper()
	response, err := s.Try(method, path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response
}

// Try is Do for a server that may be down, or for a goroutine other than the test's.
func (s *Server) Try(method, path string, body any) (*Response, error) {
	s.t.Helper()
	contentType, data, err := encodeBody(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(method, s.URL+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header = s.header.Clone()
	request.Host = s.header.Get("Host")
	if _, isSet := request.Header["Content-Type"]; !isSet && contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	httpResponse, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer httpResponse.Body.Close()
	response := &Response{Status: httpResponse.StatusCode, Header: httpResponse.Header, t: s.t, request: method + " " + path}
	response.Body, err = io.ReadAll(httpResponse.Body)
	if err != nil {
		return nil, err
	}
	if err := validateExchange(request, data, response); err != nil {
		s.t.Errorf("%.200s does not conform to openapi.yaml: %.1000v", response.request, err)
	}
	return response, nil
}

func encodeBody(body any) (contentType string, data []byte, err error) {
	switch body := body.(type) {
	case nil:
		return "", nil, nil
	case string:
		return "application/octet-stream", []byte(body), nil
	case []byte:
		return "application/octet-stream", body, nil
	case Form:
		return body.Encode()
	default:
		data, err = json.Marshal(body)
		return "application/json", data, err
	}
}

// Encode returns the form as a body, with a new boundary each time.
func (f Form) Encode() (contentType string, data []byte, err error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(f) && err == nil; i += 2 {
		if f[i] != "file" {
			err = form.WriteField(f[i], f[i+1])
			continue
		}
		var part io.Writer
		part, err = form.CreateFormFile("file", "table")
		if err == nil {
			_, err = io.WriteString(part, f[i+1])
		}
	}
	if err == nil {
		err = form.Close()
	}
	return form.FormDataContentType(), body.Bytes(), err
}
