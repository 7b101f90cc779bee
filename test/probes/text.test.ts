import { expect, test } from "vitest";
import { plain, toJson, toLabel } from "../../probes/text.ts";

const SECRET = "s3cr3tValue99";

test.for([
  `psql postgres://app:${SECRET}@db/shop`,
  `git clone https://${SECRET}${SECRET}@example.com/a.git`,
  `API_KEY=${SECRET} ./deploy`,
  `export DB_URL="a ${SECRET} b"`,
  `curl -H "Authorization: Basic ${SECRET}" example.com`,
  `curl -H 'x-api-key: ${SECRET}' example.com`,
  `curl -u admin:${SECRET} example.com`,
  `curl 'example.com/?access_token=${SECRET}&page=2'`,
  `curl -d '{"password": "${SECRET}"}' example.com`,
  `curl -d "{\\"client_secret\\":\\"${SECRET}\\"}" example.com`,
  `deploy --token ${SECRET}`,
  `deploy --api-key=${SECRET}`,
  `mysql -u root -p${SECRET} shop`,
  `docker login -u me -p ${SECRET}`,
  `aws configure set aws_secret_access_key ${SECRET}`,
  `echo sk-ant-api03-${SECRET}`,
  `echo ghp_${SECRET}`,
  `${"x".repeat(100)} TOKEN=${SECRET.repeat(200)}`,
])("the secret in %s is masked", (command) => {
  expect(toLabel(command)).not.toContain(SECRET.slice(0, 6));
  expect(toLabel(command)).toContain("***");
});

test.for([
  "git push -u origin main",
  "mkdir -p build",
  "ls --color=auto",
  "grep -rn token src",
  "ssh git@example.com",
  "npm run task-runner-integration",
])("%s is left as it is", (command) => {
  expect(toLabel(command)).toBe(command);
});

test("a label is one short line", () => {
  expect(toLabel(`cat <<END\n${"word ".repeat(500)}`)).toMatch(/^cat <<END (word ){21}word…$/);
});

test("nothing that a terminal acts on survives, in text or in JSON", () => {
  const hostile = "a\x1b[2Jb\x1b]0;title\x07c\x9b31m\r\u202ed";
  expect(plain(hostile)).toBe("ab ]0;title c 31m  d");
  expect(toJson(hostile)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(toJson(hostile))).toBe(hostile);
});
