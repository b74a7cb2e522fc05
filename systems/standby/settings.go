package standby

import (
	"fmt"
	"strconv"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/nodes/standby"
	"github.com/mutiny/mutiny/nodes/standby/contender"
	"github.com/mutiny/mutiny/systems/zookeeper"
)

var contenderSettings = []harness.Setting{
	{
		Name: "threshold", Default: fmt.Sprint(standby.DefaultThreshold),
		Summary: "the share of the session time-out for which a leader bears silence from ZooKeeper",
	},
	{Name: "session", Default: "2s", Summary: "the session time-out"},
	{Name: "churn", Default: "200ms", Summary: "how often a waiting contender withdraws and rejoins; 0 for never"},
	{Name: "path", Default: standby.DefaultPath, Summary: "the znode under which contenders queue"},
}

// Contender returns the config of one contender under the given settings, but for its id, servers and log.
func Contender(settings map[string]string, bug string) (contender.Config, error) {
	alone := harness.System{Name: "standby", Settings: contenderSettings, Bugs: standby.Bugs}
	_, settings, err := alone.Configured(settings, bug)
	if err != nil {
		return contender.Config{}, err
	}
	return parse(harness.Choice{Settings: settings, Bug: bug})
}

func parse(choice harness.Choice) (config contender.Config, err error) {
	given, election := choice.Settings, &config.Election
	*election = standby.Config{Servers: []string{"127.0.0.1"}, Path: given["path"], Bug: choice.Bug}
	if election.Threshold, err = strconv.ParseFloat(given["threshold"], 64); err != nil || election.Threshold == 0 {
		return config, fmt.Errorf("threshold is %q; it must be a number such as 0.7", given["threshold"])
	}
	election.SessionTimeout, err = time.ParseDuration(given["session"])
	if err != nil || election.SessionTimeout < zookeeper.MinSession || election.SessionTimeout > zookeeper.MaxSession {
		return config, fmt.Errorf("session is %q; it must be a duration from %v to %v", given["session"], zookeeper.MinSession, zookeeper.MaxSession)
	}
	if config.Churn, err = time.ParseDuration(given["churn"]); err != nil || config.Churn < 0 {
		return config, fmt.Errorf("churn is %q; it must be 0 or a duration such as 200ms", given["churn"])
	}
	return config, election.Validate()
}
