package servers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MariaDB is a running MariaDB server whose administrator is "admin".
type MariaDB struct {
	*process
	databases atomic.Int64
}

// StartMariaDB starts an empty server. The caller calls Stop.
func StartMariaDB() (*MariaDB, error) {
	server, err := find("mariadbd", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	install, err := find("mariadb-install-db")
	if err != nil {
		return nil, err
	}
	p, err := newProcess("mariadb", notRoot)
	if err != nil {
		return nil, err
	}
	s := &MariaDB{process: p}
	if err := s.launch(install, server); err != nil {
		p.Stop()
		return nil, err
	}
	return s, nil
}

func (s *MariaDB) launch(install, server string) error {
	flags := func(more ...string) []string {
		return append([]string{
			"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--skip-name-resolve",
			"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0",
			"--innodb-use-native-aio=0", "--debug-no-sync",
		}, more...)
	}
	if err := s.run(install, flags("--skip-test-db")...); err != nil {
		return err
	}
	setup := filepath.Join(s.dir, "setup.sql")
	grant := "GRANT ALL ON *.* TO admin@'%' IDENTIFIED BY '" + Password + "' WITH GRANT OPTION;\n"
	if err := os.WriteFile(setup, []byte(grant), 0o644); err != nil {
		return err
	}
	cmd := s.command(server, flags("--bind-address=127.0.0.1", "--port="+strconv.Itoa(s.port),
		"--socket="+filepath.Join(s.dir, "socket"), "--init-file="+setup, "--character-set-server=utf8mb4")...)
	return s.start(cmd, func(ctx context.Context) error { return s.exec(ctx, "", "DO 1") })
}

// URL returns the administrator's URL for a database.
func (s *MariaDB) URL(database string) string {
	return "mysql://admin:" + Password + "@" + s.addr() + "/" + database
}

// Database creates a database, runs a script in it, and returns its URL.
func (s *MariaDB) Database(t testing.TB, script string) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	s.Exec(t, s.URL(""), "CREATE DATABASE "+name+"; USE "+name+";"+script)
	return s.URL(name)
}

// Exec runs a script as the administrator, in the database that url names.
func (s *MariaDB) Exec(t testing.TB, url, script string) {
	t.Helper()
	if err := s.exec(context.Background(), url[strings.LastIndexByte(url, '/')+1:], script); err != nil {
		t.Fatal(err)
	}
}

func (s *MariaDB) exec(ctx context.Context, database, script string) error {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = "admin", Password, database
	config.Net, config.Addr = "tcp", s.addr()
	config.MultiStatements = true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	_, err = db.ExecContext(ctx, script)
	return errors.Join(err, db.Close())
}
