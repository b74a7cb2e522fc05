package zookeeper

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
)

const (
	// Role is the name of the servers' role.
	Role = "server"
	// clientPort is where servers take clients.
	clientPort = 2181
	// StartTimeout is ample for an ensemble on a busy machine.
	StartTimeout = 90 * time.Second
	// MinSession is the shortest session time-out that they grant.
	MinSession = 2 * tick
	// MaxSession is the longest.
	MaxSession = time.Minute

	tick = 100 * time.Millisecond
	// syncLimit is how long a leader and its followers bear each other's silence.
	syncLimit = 10 * tick
)

// ImageSetting is the setting that Servers reads.
var ImageSetting = harness.Setting{
	Name: "image", Summary: "a Docker image with zkServer.sh on its PATH, in place of the installed ZooKeeper",
}

// jvmFlags suit several small servers on one machine, which restart often.
var jvmFlags = []string{
	"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
	// With a hosts file of its own, the JVM sends no DNS query.
	"-Djdk.net.hosts.file=/dev/null", "-Djava.net.preferIPv4Stack=true",
	"-Dzookeeper.jmx.log4j.disable=true",
	// By default a server that hears no votes backs off for up to a minute.
	"-Dzookeeper.fastleader.maxNotificationInterval=400", "-Dzookeeper.cnxTimeout=500",
}

// Servers returns the role of an ensemble's servers.
func Servers(choice harness.Choice) (cluster.Role, error) {
	servers := cluster.Role{Name: Role, Ports: []int{clientPort}, Files: files, Ready: ready, Contained: true, Image: choice.Settings[ImageSetting.Name]}
	if servers.Image != "" {
		servers.Command = func(self cluster.Member, _ []cluster.Member) []string {
			return []string{"zkServer.sh", "start-foreground", path.Join(self.ConfigDir, "zoo.cfg")}
		}
		servers.Env = func(self cluster.Member, _ []cluster.Member) map[string]string {
			return map[string]string{"SERVER_JVMFLAGS": strings.Join(jvmFlags, " "), "JMXDISABLE": "true", "ZOO_LOG_DIR": self.ConfigDir}
		}
		return servers, nil
	}
	installed, err := findInstallation()
	servers.Paths = installed.paths
	servers.Command = func(self cluster.Member, _ []cluster.Member) []string {
		return slices.Concat([]string{installed.java}, jvmFlags, []string{
			"-cp", strings.Join([]string{serverJar, loggerJar, self.ConfigDir}, ":"),
			"org.apache.zookeeper.server.quorum.QuorumPeerMain", path.Join(self.ConfigDir, "zoo.cfg"),
		})
	}
	return servers, err
}

// Addresses lists where the other nodes of a cluster reach its ensemble.
func Addresses(all []cluster.Member) []string {
	var addresses []string
	for _, member := range all {
		if member.Role == Role {
			addresses = append(addresses, fmt.Sprintf("%s:%d", member.IP, clientPort))
		}
	}
	return addresses
}

func files(self cluster.Member, all []cluster.Member) map[string]string {
	// A server looks for myid among its snapshots, so only the transaction log can be in its data folder.
	config := fmt.Sprintf(`dataDir=%s
dataLogDir=%s
clientPort=%d
tickTime=%d
syncLimit=%d
initLimit=%d
maxSessionTimeout=%d
maxClientCnxns=0
preAllocSize=1024
admin.enableServer=false
4lw.commands.whitelist=srvr
`, self.ConfigDir, self.Dir, clientPort, tick.Milliseconds(), syncLimit/tick, 3*syncLimit/tick, MaxSession.Milliseconds())
	for _, member := range all {
		if member.Role == Role {
			config += fmt.Sprintf("server.%d=%s:2888:3888\n", member.ID, member.IP)
		}
	}
	return map[string]string{"zoo.cfg": config, "myid": strconv.Itoa(self.ID), "simplelogger.properties": logLevels}
}

// logLevels keep elections and errors, and drop the lines for each connection.
const logLevels = `org.slf4j.simpleLogger.defaultLogLevel=warn
org.slf4j.simpleLogger.showThreadName=false
org.slf4j.simpleLogger.showShortLogName=true
org.slf4j.simpleLogger.log.org.apache.zookeeper.server.quorum.QuorumPeer=info
org.slf4j.simpleLogger.log.org.apache.zookeeper.server.ZooKeeperServer=error
org.slf4j.simpleLogger.log.org.apache.zookeeper.server.NIOServerCnxn=error
`
