package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// parseURL passes on none of the driver's own options, some of which would allow
// several statements or change how values arrive. No error quotes the URL.
func parseURL(text string) (*driver.Config, error) {
	if err := database.CheckURL(text, "mysql", "mariadb"); err != nil {
		return nil, err
	}
	u, err := url.Parse(text)
	if err != nil || len(u.Path) < 2 {
		return nil, source.Refuse("the MySQL URL is not valid: expected mysql://USER:PASSWORD@HOST:PORT/DATABASE, with %% written as %%25")
	}
	config := driver.NewConfig()
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	var given bool
	config.Passwd, given = u.User.Password()
	if !given {
		config.Passwd = os.Getenv("MYSQL_PWD")
	}
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	config.TLSConfig = "preferred"
	config.Timeout = database.ConnectLimit
	config.Logger = &driver.NopLogger{}
	if err := applyParameters(config, u); err != nil {
		return nil, err
	}
	return config, config.Apply(driver.TinyInt1IsBool(false))
}

func applyParameters(config *driver.Config, u *url.URL) error {
	parameters, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return source.Refuse("the MySQL URL's parameters are not valid")
	}
	for name := range parameters {
		switch value := parameters.Get(name); {
		case name == "socket":
			config.Net, config.Addr = "unix", value
		case name == "tls" && slices.Contains([]string{"true", "false", "skip-verify", "preferred"}, value):
			config.TLSConfig = value
		case name == "connect_timeout":
			seconds, err := strconv.ParseUint(value, 10, 31)
			if err != nil || seconds == 0 {
				return source.Refuse("connect_timeout must be a number of seconds, from 1")
			}
			config.Timeout = time.Duration(seconds) * time.Second
		case name == "ssl-ca":
			pem, err := os.ReadFile(value)
			if err != nil {
				return source.Refuse("ssl-ca: %w", err)
			}
			config.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: u.Hostname()}
			if !config.TLS.RootCAs.AppendCertsFromPEM(pem) {
				return source.Refuse("ssl-ca: %s holds no PEM certificate", value)
			}
		default:
			return source.Refuse("a MySQL URL takes only the parameters socket=PATH, ssl-ca=FILE, connect_timeout=SECONDS and tls=true|false|skip-verify|preferred")
		}
	}
	return nil
}
