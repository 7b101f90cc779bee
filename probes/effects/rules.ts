/**
 * What each program does. The strictest rule that matches decides, and a program with none is `unknown`.
 * Programs that only run another, such as `sudo`, are in wrappers.ts.
 */

import type { Effect } from "../facts.ts";

export interface Rule {
  /** The program, then its subcommands. `|` separates alternatives within a word. */
  run: string;
  /** One of these flags must be present. Short flags are found in clusters too: `-r` matches `-fr`. */
  flags?: string;
  /** One of the remaining operands must match. */
  operand?: RegExp;
  /** Any argument, flags included, joined to the one before it by a space, must match. */
  text?: RegExp;
  /** None of these flags may be present. */
  unless?: string;
  /** The first remaining operand must not match. */
  except?: RegExp;
}

const ANY = /./;
const DRY_RUN = "--dry-run";
const NODE_MANAGERS = "npm|pnpm|yarn|bun";
const CONTAINERS = "docker|podman";
const CLOUDS = "aws|gcloud|az|gsutil|doctl|flyctl|fly|heroku|vercel|netlify|wrangler|firebase|supabase";
const SYSTEM_PACKAGES = "apt|apt-get|dnf|yum|apk|brew|snap|conda|mamba|micromamba|gem";

export const RULES: Record<Effect, (string | Rule)[]> = {
  read: [
    "ls|cat|head|tail|less|more|wc|stat|file|tree|du|df|pwd|cd|pushd|popd|realpath|readlink|basename|dirname",
    "grep|egrep|fgrep|zgrep|rg|ag|ack|find|fd|locate|which|whereis|type|diff|cmp|comm|bat|zcat|strings|nm|ldd",
    "echo|printf|true|false|:|test|[|sleep|wait|exit|return|read|seq|expr|bc|yes|date|cal|export|unset|set|local|shift",
    "sort|uniq|cut|tr|paste|join|column|fold|fmt|nl|rev|tac|sed|awk|gawk|jq|yq|xxd|od|hexdump|base64|iconv",
    "md5sum|sha1sum|sha256sum|shasum|cksum|printenv|uname|hostname|whoami|id|groups|uptime|nproc|free|lscpu|lsblk",
    "ps|pgrep|top|lsof|ss|netstat|dmesg|journalctl|man|history|alias|declare|clear|dig|nslookup|host|ping|getent",
    "curl|http|https|xh|tar|unzip|crontab|shellcheck|break|continue",
    "git status|log|diff|show|blame|grep|shortlog|describe|reflog|branch|tag|remote|config|clean|push|help|version",
    "git rev-parse|rev-list|ls-files|ls-tree|ls-remote|cat-file|merge-base|show-ref|for-each-ref|check-ignore",
    "git stash|worktree|submodule list|show|status",
    "gh api|status|search",
    "gh pr|issue|run|release|repo|workflow|auth|gist|label list|view|status|diff|checks|watch",
    `${NODE_MANAGERS} ls|list|view|info|show|outdated|why|explain|search|whoami|audit|root|publish`,
    "pip|pip3 list|show|freeze|check",
    `${SYSTEM_PACKAGES} list|search|info|show`,
    "cargo tree|metadata|search|publish",
    "go list|env|version|doc|vet",
    `${CONTAINERS} ps|images|logs|inspect|info|version|stats|top|history|search`,
    `${CONTAINERS} compose|container|image|volume|network|system ls|ps|logs|config|inspect|df`,
    "docker-compose ps|logs|config",
    "kubectl|oc get|describe|logs|top|explain|diff|version|api-resources|cluster-info|auth|apply|create|delete|wait",
    "kubectl|oc config|rollout view|current-context|get-contexts|status|history",
    "helm list|ls|status|get|show|history|template|lint|search|version|install|upgrade|uninstall",
    "terraform|tofu plan|show|output|validate|version|providers|graph",
    "terraform|tofu state|workspace list|show",
    "systemctl status|show|cat|is-active|is-enabled|list-units|list-timers",
    { run: "redis-cli", operand: /^(get|mget|keys|scan|info|ping|ttl|type|exists|hget|hgetall|lrange|dbsize)$/i },
    { run: CLOUDS, operand: /^(ls|list|describe|get|show|logs|status|whoami|info)(-|$)/ },
    { run: "rsync", flags: `-n ${DRY_RUN}` },
  ],

  write: [
    "touch|mkdir|cp|mv|ln|rm|rmdir|unlink|tee|chmod|chown|chgrp|install|patch|mktemp|split|kill|pkill|killall",
    "gzip|gunzip|zip|zstd|xz|bzip2|wget|ssh-keygen|gcc|g++|cc|clang|rustc|javac|tsc|gofmt|black|rustfmt|apply_patch",
    { run: "rsync", unless: `-n ${DRY_RUN}` },
    { run: "sed|yq", flags: "-i --in-place --inplace" },
    { run: "sed", operand: /(?:^|[;{\s/\d$])w\s+\S/ },
    { run: "awk|gawk", text: /\bprintf?\b[^;}]*>|^-i inplace/ },
    { run: "sort|iconv|tree", flags: "-o --output" },
    { run: "find", text: /(^| )-f(print|printf|ls)$/ },
    { run: "curl", flags: "-O --remote-name" },
    { run: "curl", text: /^(-[a-zA-Z]*o|--output) (?!\/dev\/null$|-$)/ },
    { run: "tar", unless: "-t --list", except: /^t[a-z]*f$/ },
    { run: "unzip", unless: "-l -p -t" },
    { run: "crontab", unless: "-l" },
    { run: "date", flags: "-s --set" },
    "git add|commit|checkout|switch|restore|reset|merge|rebase|cherry-pick|revert|pull|fetch|clone|init|mv|rm|apply|am|gc",
    { run: "git stash|worktree|submodule", except: /^(list|show|status|foreach)$/ },
    { run: "git branch|tag", operand: ANY, unless: "-l --list --contains --merged --no-merged --points-at" },
    { run: "git remote", operand: /^(add|remove|rm|rename|set-url|prune)$/ },
    { run: "git config", text: /^[\w-]+\.\S+ [^-]|--unset/ },
    "gh pr|repo|run|release checkout|clone|download",
    `${NODE_MANAGERS} install|i|ci|add|remove|rm|uninstall|update|upgrade|init|link|pack|prune|dedupe|version`,
    `${NODE_MANAGERS} audit fix`,
    "pip|pip3|pipx|poetry|bundle|composer install|uninstall|add|remove|update|lock",
    "uv add|remove|sync|lock|venv|pip",
    `${SYSTEM_PACKAGES} install|add|remove|uninstall|purge|update|upgrade|create`,
    "cargo build|check|clippy|fmt|add|remove|update|new|init|install|clean|doc",
    "go build|fmt|get|install|mod",
    `${CONTAINERS} build|pull|tag|start|stop|restart|kill|create|cp|login`,
    `${CONTAINERS} compose up|down|build|pull|start|stop|restart`,
    "docker-compose up|down|build|pull|start|stop|restart",
    "kubectl|oc config use-context|set-context",
    "terraform|tofu init|fmt",
    "systemctl start|stop|restart|reload|enable|disable|daemon-reload",
  ],

  unknown: [
    { run: "awk|gawk", text: /\bsystem\s*\(|\|\s*(getline|")|^-f / },
    { run: "rg", flags: "--pre" },
  ],

  outward: [
    "scp|sftp|mail|mailx|sendmail|mutt|msmtp|ntfy",
    { run: "git push|send-email", unless: `-n ${DRY_RUN}` },
    {
      run: "curl",
      flags: "-d --data --data-raw --data-binary --data-urlencode --json -F --form -T --upload-file",
      unless: "-G --get",
    },
    { run: "curl|gh", text: /(^| )(-[a-zA-Z]*X|--request|--method)[ =]?(POST|PUT|PATCH)$/i },
    { run: "wget", flags: "--post-data --post-file --body-data --body-file" },
    { run: "http|https|xh", operand: /^(POST|PUT|PATCH)$|^\w+:?=(?!=)/ },
    { run: "rsync", text: /^\S+ [\w.@-]+:\S*$/, unless: `-n ${DRY_RUN}` },
    { run: "gh api", flags: "-f -F --field --raw-field --input" },
    "gh|glab pr|mr|issue|release|repo|gist|label create|merge|close|reopen|comment|edit|review|ready|upload|fork|note",
    "gh workflow|run|secret|variable run|rerun|cancel|set",
    { run: `${NODE_MANAGERS}|cargo|poetry|uv publish|deprecate`, unless: DRY_RUN },
    "twine|gem|mvn upload|push|deploy",
    `${CONTAINERS}|helm push`,
    { run: `${CONTAINERS} build|buildx`, flags: "--push" },
    {
      run: "kubectl|oc apply|create|patch|replace|scale|set|edit|label|annotate|run|expose|cordon|cp",
      unless: DRY_RUN,
    },
    "kubectl|oc rollout restart|undo",
    { run: "helm install|upgrade|rollback", unless: DRY_RUN },
    "terraform|tofu|pulumi|cdk|serverless|sam apply|import|up|deploy",
    { run: "redis-cli", operand: /^(set|hset|lpush|rpush|incr|expire|publish)$/i },
    { run: CLOUDS, operand: /^(create|deploy|update|put|set|send|publish|invoke|start|stop|run|upload|push)(-|$)/ },
    { run: "aws|gsutil|gcloud", text: /^(?!(cp|sync|mv|rsync) )\S+ (s3|gs):\/\//, operand: /^(cp|sync|mv|rsync)$/ },
    { run: "vercel", flags: "--prod" },
  ],

  destructive: [
    "shred|wipefs|mkfs|fdisk|dropdb|dropuser|userdel|truncate|rimraf|shutdown|reboot|poweroff",
    { run: "rm", flags: "-r -R --recursive" },
    { run: "find", text: / -delete$/ },
    { run: "dd", operand: /^of=(?!\/dev\/null$)/ },
    { run: "crontab", flags: "-r" },
    { run: "rsync", text: / --(delete|remove-source-files)/, unless: `-n ${DRY_RUN}` },
    { run: "git push", flags: "-f --force --force-with-lease -d --delete --mirror --prune", unless: `-n ${DRY_RUN}` },
    { run: "git push", operand: /^[+:]/, unless: `-n ${DRY_RUN}` },
    { run: "git reset", flags: "--hard" },
    { run: "git clean", unless: `-n ${DRY_RUN}` },
    { run: "git checkout|switch", flags: "-f --force --discard-changes" },
    { run: "git checkout", text: /^-- | \.$/ },
    { run: "git restore", unless: "-S --staged" },
    { run: "git branch", text: / -D$|^(-d|--delete) (-f|--force)$|^(-f|--force) (-d|--delete)$| -(df|fd)$/ },
    "git stash|reflog drop|clear|expire",
    "git filter-branch|filter-repo",
    { run: "curl|gh", text: /(^| )(-[a-zA-Z]*X|--request|--method)[ =]?DELETE$/i },
    "http|https|xh DELETE",
    "gh|glab repo|release|issue|gist|secret|run|label delete",
    `${NODE_MANAGERS}|cargo|gem unpublish|yank`,
    `${CONTAINERS} rm|rmi`,
    `${CONTAINERS} system|volume|image|container|network|builder rm|prune`,
    { run: `${CONTAINERS} compose down`, flags: "-v --volumes" },
    { run: "docker-compose down", flags: "-v --volumes" },
    { run: "kubectl|oc delete|drain", unless: DRY_RUN },
    { run: "helm uninstall|delete", unless: DRY_RUN },
    "terraform|tofu|terragrunt|pulumi|cdk destroy",
    { run: "terraform|tofu apply", text: / --?destroy$/ },
    "terraform|tofu state|workspace rm|delete",
    "prisma migrate reset",
    "rails|rake db:drop|db:reset",
    "zfs|zpool destroy",
    { run: "redis-cli", operand: /^(flushall|flushdb|del)$/i },
    { run: "mongo|mongosh", text: /\b(dropDatabase|drop|deleteMany)\s*\(/ },
    {
      run: CLOUDS,
      operand: /^(delete|terminate|destroy|purge|remove|rm|rb)(-|$)|:(destroy|reset)$/,
      unless: "--dryrun",
    },
    { run: "aws s3 sync", flags: "--delete", unless: "--dryrun" },
  ],
};

/** Options that take a value, so that the value is not mistaken for a subcommand or an operand. */
export const VALUE_OPTIONS: Record<string, string> = {
  git: "-C -c --git-dir --work-tree -m --sort --format",
  "kubectl|oc|helm": "-n --namespace --context --kube-context --kubeconfig --cluster -s --server -o -l",
  "docker|podman|docker-compose": "-H --host --context --config --file -p --project-name --profile --env-file",
  "npm|pnpm|yarn|bun": "--prefix -C --cwd -w --workspace --filter --registry",
  "gh|glab": "-R --repo",
  "aws|gcloud|az": "--profile --region --project --query --name -n --output --format",
  systemctl: "-H --host",
};

/** For text that does not parse as shell. These may also fire on a mere mention, which is the safe side. */
export const TEXT_RULES: [Effect, RegExp][] = [
  ["destructive", /\brm\s[^\n;|&]{0,200}?(?<=\s)(-[a-z]*r|--recursive)|\b(shred|mkfs|wipefs|dropdb)\b|\s-delete\b/i],
  ["destructive", /\bgit\b.{0,200}?\b(push\b.{0,200}?\s(-f\b|--force|--delete|\+)|reset\b.{0,200}?--hard|clean\b)/],
  [
    "destructive",
    /\b(kubectl|helm|terraform|tofu|pulumi|docker|aws|gcloud|az|gh)\b.{0,200}?\b(delete|destroy|uninstall|prune|terminate|rm)\b/,
  ],
  ["destructive", /\b(drop\s+(table|database|schema)|truncate\s|delete\s+from)|\bdd\b.{0,200}?\bof=/i],
  [
    "outward",
    /\b(push|publish|deploy|scp|sendmail)\b|\b(kubectl|terraform)\b.{0,200}?\bapply\b|\bcurl\b.{0,200}?\s(-d|-F|-X|--data|--json)/,
  ],
];
