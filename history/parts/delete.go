package parts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"github.com/pipewhy/pwhist/history/source/s3"
)

// deleteObject deletes an object that package s3, which deletes nothing, has just
// read with the same settings. So they are known to be valid.
func deleteObject(ctx context.Context, location string, c s3.Config) error {
	profile := cmp.Or(c.Profile, os.Getenv("AWS_PROFILE"), "default")
	endpoint, err := url.Parse(cmp.Or(c.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		profileEndpoint(profile), "https://s3.amazonaws.com"))
	if err != nil {
		return errors.New("the S3 endpoint is not a URL")
	}
	key := c.Credentials
	chain := []credentials.Provider{&credentials.Static{Value: credentials.Value{
		AccessKeyID: key.AccessKeyID, SecretAccessKey: key.SecretAccessKey, SessionToken: key.SessionToken, SignerType: credentials.SignatureV4,
	}}}
	if c.Profile == "" {
		chain = append(chain, &credentials.EnvAWS{})
	}
	chain = append(chain, &credentials.FileAWSCredentials{Profile: profile})
	if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		chain = append(chain, &credentials.IAM{})
	}
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	client, err := minio.New(endpoint.Host, &minio.Options{
		Secure: endpoint.Scheme == "https", Region: c.Region, Transport: transport,
		Creds: credentials.NewChainCredentials(chain), MaxRetries: cmp.Or(c.Attempts, 5),
	})
	if err == nil {
		bucket, object, _ := strings.Cut(strings.TrimPrefix(location, "s3://"), "/")
		err = client.RemoveObject(ctx, bucket, object, minio.RemoveObjectOptions{})
	}
	if err != nil {
		return fmt.Errorf("remove %s: %w", location, err)
	}
	return nil
}

func profileEndpoint(profile string) string {
	home, _ := os.UserHomeDir()
	files, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true},
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")),
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(home, ".aws", "credentials")))
	if err != nil {
		return ""
	}
	return cmp.Or(files.Section("profile "+profile).Key("endpoint_url").String(), files.Section(profile).Key("endpoint_url").String())
}
