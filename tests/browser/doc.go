// Package browser tests the HTML report in headless Chromium. It also takes the
// picture in the manual:
//
//	go test ./tests/browser -run TestShop -screenshot "$PWD/docs/report.png"
package browser
