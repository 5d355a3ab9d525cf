package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestSpoolAgreesWithRead(t *testing.T) {
	text := "site,x,day,wet,y\n"
	for row := range 50 {
		text += fmt.Sprintf("s%d,%g,2020-01-%02d,%t,%d\n", row%7, float64(row)/4, 1+row%28, row%3 == 0, row*row)
	}
	request := holding(t, text+"NA,,2021-02-03,true,1\n", Request{})
	whole, rows := mustRead(t, request), []int32{50, 3, 4, 5, 0, 5}
	for budget, passes := range map[int]int{1: 5, 200: 3, spoolValues: 0} {
		spool, err := newSpool(t.Context(), request, budget)
		if err != nil {
			t.Fatal(err)
		}
		defer spool.Close()
		all, err := spool.Take(rows, whole.Header)
		if err != nil || len(spool.bands) != passes || show(all) != show(whole.Take(rows)) || all.Place(1).Line != 5 {
			t.Errorf("with room for %d values, %d passes gave %s (%v)", budget, len(spool.bands), show(all), err)
		}
		if one, err := spool.Take(rows[:3], []string{"y", "absent"}); err != nil || show(one) != "y:N=1|9|16" {
			t.Errorf("with room for %d values, y is %s (%v)", budget, show(one), err)
		}
	}
}

func TestSpoolDoubtsPointsOnceItMeetsAComma(t *testing.T) {
	request := holding(t, "x\ty\n1.234\t0,5\n2.345\t1,5\n", Request{})
	if _, err := newSpool(t.Context(), request, 1); err == nil || !strings.Contains(err.Error(), "ambiguous") {
		t.Errorf("got %v", err)
	}
}

func TestKeysKeepWhatNumbersWouldLose(t *testing.T) {
	text := "tag,cell,lat,plain\n7,1,0.50,007\n007,612345678901234567,-0.25,7\n"
	wantTable(t, holding(t, text, Request{Keys: []string{"tag", "cell", "lat"}}),
		"tag:T=7|007 cell:T=1|612345678901234567 lat:N=0.5|-0.25 plain:N=7|7")
}
