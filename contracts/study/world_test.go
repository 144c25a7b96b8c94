package study

import (
	"strings"
	"testing"
)

func TestWhatASharedWorldLacksForAPass(t *testing.T) {
	apart, together := []Window{{10, 20}, {20, 30}}, []Window{{10, 40}, {1, 2}, {20, 30}}
	early := []Checkpoint{{5, "a"}, {15, "b"}, {45, "b"}}
	late := []Checkpoint{{25, "b"}, {5, "a"}}
	for _, c := range []struct {
		WorldEvidence
		lack string
	}{
		{WorldEvidence{Concurrent: true, Windows: together, Checkpoints: late}, ""},
		{WorldEvidence{Concurrent: true, Windows: together, Checkpoints: early}, "once the lanes were at work together"},
		{WorldEvidence{Concurrent: true, Windows: apart, Checkpoints: late}, "no two lanes"},
		{WorldEvidence{Concurrent: true, Windows: []Window{{0, 30}, {10, 20}}, Checkpoints: late}, "no two lanes"},
		{WorldEvidence{Concurrent: true, Windows: together}, "there are no checkpoints"},
		{WorldEvidence{Concurrent: true, External: true, Windows: together}, ""},
		{WorldEvidence{Windows: apart, Checkpoints: early}, ""},
		{WorldEvidence{Windows: apart, Checkpoints: early[1:]}, "no checkpoint shows"},
	} {
		if _, lack := c.Judge(); !strings.Contains(lack, c.lack) || (lack == "") != (c.lack == "") {
			t.Errorf("%+v lacks %q", c, lack)
		}
	}
}
