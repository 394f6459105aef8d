package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"github.com/pipewhy/pwhist/history/source"
)

// Config says where the store is and who asks. What it leaves empty comes from
// the usual AWS environment variables, and then from the shared AWS files.
type Config struct {
	// Endpoint is the URL of a store other than Amazon's.
	Endpoint string
	Region   string
	// Profile names a section of the shared files.
	Profile string
	// Credentials, if they are set, are used in place of any others.
	Credentials Credentials
	// Attempts is how often a request is tried. Zero means five times.
	Attempts int
}

// Credentials are an access key.
type Credentials struct{ AccessKeyID, SecretAccessKey, SessionToken string }

// Format keeps the key out of whatever prints a [Config].
func (Credentials) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte("(credentials)")) }

func (c Config) attempts() int {
	if c.Attempts > 0 {
		return c.Attempts
	}
	return 5
}

// dial returns a client, and whether it found no credentials to sign with.
func (c Config) dial(ctx context.Context, transport http.RoundTripper) (client *minio.Core, anonymous bool, err error) {
	p, err := c.profile()
	if err != nil {
		return nil, false, err
	}
	host, opts, err := c.endpoint(p)
	if err != nil {
		return nil, false, err
	}
	provider, optional, err := c.provider(p)
	if err != nil {
		return nil, false, err
	}
	opts.Creds = credentials.New(provider)
	value, err := opts.Creds.GetWithContext(&credentials.CredContext{Context: ctx, Client: &http.Client{Transport: transport, Timeout: time.Minute}})
	if err != nil && !optional {
		return nil, false, fmt.Errorf("get AWS credentials: %w", err)
	}
	if anonymous = err != nil || value.AccessKeyID == ""; anonymous {
		opts.Creds = credentials.NewStaticV4("", "", "")
	}
	opts.Transport, opts.MaxRetries = transport, c.attempts()
	if client, err = minio.NewCore(host, opts); err != nil {
		return nil, false, source.Refuse("the S3 endpoint is not valid: %w", err)
	}
	return client, anonymous, ctx.Err()
}

func (c Config) endpoint(p profile) (host string, opts *minio.Options, err error) {
	region := cmp.Or(c.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), p.settings["region"])
	opts = &minio.Options{Secure: true, Region: region}
	switch custom := cmp.Or(c.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), p.settings["endpoint_url"]); {
	case custom != "":
		u, err := url.Parse(custom)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
			return "", nil, source.Refuse("the S3 endpoint must have the form https://host or http://host:port")
		}
		opts.Secure = u.Scheme == "https"
		return u.Host, opts, nil
	case strings.HasPrefix(region, "cn-"):
		return "s3." + region + ".amazonaws.com.cn", opts, nil
	case strings.HasPrefix(region, "us-gov-"):
		return "s3." + region + ".amazonaws.com", opts, nil
	}
	// A bucket need not be in the user's default region. Given none, the client asks.
	opts.Region = c.Region
	return "s3.amazonaws.com", opts, nil
}

// provider picks credentials in the order of the AWS tools. Whatever was set up
// must work: only the instance's role, which is merely hoped for, is optional.
func (c Config) provider(p profile) (provider credentials.Provider, optional bool, err error) {
	key := c.Credentials
	if key == (Credentials{}) && c.Profile == "" {
		key = Credentials{os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")}
	}
	switch {
	case (key.AccessKeyID == "") != (key.SecretAccessKey == ""):
		return nil, false, source.Refuse("only one of the AWS access key ID and its secret is set")
	case key.AccessKeyID != "":
		return &credentials.Static{Value: credentials.Value{
			AccessKeyID: key.AccessKeyID, SecretAccessKey: key.SecretAccessKey, SessionToken: key.SessionToken,
			SignerType: credentials.SignatureV4,
		}}, false, nil
	case p.named && len(p.settings) == 0:
		return nil, false, source.Refuse("there is no AWS profile %q", p.name)
	case p.settings["role_arn"] != "":
		return nil, false, source.Refuse("AWS profile %q assumes a role, which is not supported; use `aws configure export-credentials`", p.name)
	case cmp.Or(p.settings["aws_access_key_id"], p.settings["credential_process"], p.settings["sso_role_name"]) != "":
		return &credentials.FileAWSCredentials{Profile: p.name}, false, nil
	case cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "":
		return &credentials.IAM{}, false, nil
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		return &credentials.Static{}, true, nil
	}
	// Away from EC2 nothing answers, so the wait is short.
	direct := &http.Transport{DialContext: (&net.Dialer{Timeout: time.Second}).DialContext, DisableKeepAlives: true}
	return &credentials.IAM{Client: &http.Client{Transport: direct, Timeout: 5 * time.Second}}, true, nil
}

// A profile is a section of the two shared files.
type profile struct {
	name     string
	named    bool // rather than the default
	settings map[string]string
}

func (c Config) profile() (profile, error) {
	p := profile{name: cmp.Or(c.Profile, os.Getenv("AWS_PROFILE"), "default"), settings: map[string]string{}}
	p.named = p.name != "default"
	home, _ := os.UserHomeDir()
	for _, file := range []struct{ variable, name string }{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := os.Getenv(file.variable)
		if path == "" && home != "" {
			path = filepath.Join(home, ".aws", file.name)
		}
		data, err := os.ReadFile(path)
		// A service often runs with a home that it may not read.
		if errors.Is(err, fs.ErrNotExist) || err != nil && !p.named && os.Getenv(file.variable) == "" {
			continue
		} else if err != nil {
			return p, source.Refuse("read the AWS %s file: %w", file.name, err)
		}
		parsed, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, data)
		if err != nil {
			return p, source.Refuse("%s is not a valid AWS %s file", path, file.name) // err quotes the line
		}
		for _, section := range []string{p.name, "profile " + p.name} {
			for _, key := range parsed.Section(section).Keys() {
				p.settings[key.Name()] = key.Value()
			}
		}
	}
	return p, nil
}
