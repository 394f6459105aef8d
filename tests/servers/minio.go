package servers

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3 is a running MinIO server.
type S3 struct {
	*process
	// Endpoint is the server's URL on loopback.
	Endpoint               string
	AccessKeyID, SecretKey string
	Region                 string

	client  *minio.Client
	buckets atomic.Int64
}

// MinIO starts a server that lasts as long as the test.
func MinIO(t testing.TB) *S3 {
	t.Helper()
	s, err := StartMinIO()
	Require(t, err)
	t.Cleanup(s.Stop)
	return s
}

// StartMinIO starts an empty server. The caller calls Stop.
func StartMinIO() (*S3, error) {
	server, err := find("minio")
	if err != nil {
		return nil, err
	}
	p, err := newProcess("minio", caller)
	if err != nil {
		return nil, err
	}
	s := &S3{process: p, Endpoint: "http://" + p.addr(), AccessKeyID: "admin", SecretKey: Password, Region: "us-east-1"}
	if err := s.launch(server); err != nil {
		p.Stop()
		return nil, err
	}
	return s, nil
}

func (s *S3) launch(server string) (err error) {
	s.client, err = minio.New(s.addr(), &minio.Options{
		Creds: credentials.NewStaticV4(s.AccessKeyID, s.SecretKey, ""), Region: s.Region, MaxRetries: 1,
	})
	if err != nil {
		return err
	}
	cmd := s.command(server, "server", "--quiet", "--address", s.addr(), filepath.Join(s.dir, "data"))
	cmd.Env = append(cmd.Env, "MINIO_ROOT_USER="+s.AccessKeyID, "MINIO_ROOT_PASSWORD="+s.SecretKey, "MINIO_UPDATE=off", "MINIO_BROWSER=off")
	return s.start(cmd, func(ctx context.Context) error {
		_, err := s.client.ListBuckets(ctx)
		return err
	})
}

// Env returns the settings that lead an AWS client to this server and nowhere else.
func (s *S3) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL_S3=" + s.Endpoint, "AWS_REGION=" + s.Region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + s.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + s.SecretKey, "AWS_SESSION_TOKEN=",
	}
}

// Bucket creates an empty bucket and returns its name.
func (s *S3) Bucket(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.buckets.Add(1))
	if err := s.client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{}); err != nil {
		t.Fatal(err)
	}
	return name
}

// Put stores an object.
func (s *S3) Put(t testing.TB, bucket, key string, data []byte) {
	t.Helper()
	if _, err := s.client.PutObject(t.Context(), bucket, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{}); err != nil {
		t.Fatal(err)
	}
}

// Remove deletes an object.
func (s *S3) Remove(t testing.TB, bucket, key string) {
	t.Helper()
	if err := s.client.RemoveObject(t.Context(), bucket, key, minio.RemoveObjectOptions{}); err != nil {
		t.Fatal(err)
	}
}
