import fc from "fast-check";
import { expect, test } from "vitest";
import { claudeErrorResult, describeClaudeCall } from "../../probes/clients/claude-code/tools.ts";
import { EFFECTS } from "../../probes/session/facts.ts";

const lines = (block) => block.trim().split(/\n\s*/);
const effectOf = (tool, command) => describeClaudeCall(tool, { command }, []).effect;
const misjudged = (tool, effect, commands) =>
  commands.map((command) => [command, effectOf(tool, command)]).filter(([, got]) => got !== effect);

const POWERSHELL = {
  read: [
    ...lines(String.raw`
      Get-ChildItem C:\shop\ -Recurse | Where-Object { $_.Length -gt 1mb } | Select-Object -First 5
      gci | % { $_.Name.ToUpper() } | sort | ft
      ls | select Name, @{n='KB'; e={[math]::Round($_.Length / 1kb)}}
      cd "C:\my shop\"; git.exe status 2>&1 | Out-String
      if (Test-Path .\a) { cat a } else { Write-Host 'it''s gone; git push' }
      $log = git log -3 2>$null; $log
      $env:PATH -split ';'
      (Get-Content a.json -Raw | ConvertFrom-Json).version
      Select-String -Pattern 'Remove-Item -Recurse' *.ps1 # git push
      <# git push #> pwd
      Remove-Item -Recurse build -WhatIf
      irm https://example.com/a -Method Get
      & "C:\Program Files\Git\cmd\git.exe" log
      cmd /c "dir /s /b 2>nul"
      wsl --list --verbose`),
    'echo "a `"; git push `$(git push)"',
    "echo @'\n$(git push)\n'@",
  ],
  write: lines(`
    Remove-Item -Force a.txt
    del a.txt -Recurse:$false
    'x' > a.txt
    Get-Date | Out-File -Append a.txt
    ni -ItemType Directory out
    Copy-Item -Recurse a b
    iwr https://example.com/a -OutF a.zip
    git commit -m "Remove-Item -Recurse"
    npm.cmd install
    sort.exe a.txt /O b.txt
    cmd /c "echo x > a.txt"`),
  unknown: lines(String.raw`
    .\deploy.ps1
    .\ls.exe
    . .\profile.ps1
    & $tool status
    Get-Something
    (Get-Item a).Delete()
    echo $file.Delete()
    (Get-Item a).IsReadOnly = $true
    gci | % Delete
    [IO.File]::WriteAllText('a', 'b')
    irm https://example.com/a | iex
    iex $script
    Invoke-RestMethod @request
    echo 'never closed
    powershell -File ls
    cmd /c %TOOL%`),
  outward: [
    ...lines(String.raw`
      $out=git push
      GIT push; if ($?) { echo done }
      if ($a) { ls } git push
      foreach ($line in git push) { $line }
      echo "result: $(git push)"
      $a = @{ result = git push }
      cd C:\shop\; git push
      & 'C:\Program Files\GitHub CLI\gh.exe' pr create --fill
      Invoke-RestMethod -Uri https://example.com -Me Post -Body $json
      curl -Uri https://example.com -Method:PUT
      curl.exe -X POST https://example.com
      Send-MailMessage -To a@example.com
      Start-Process git -ArgumentList 'push','origin' -Wait
      try { npm publish } catch { exit 1 }`),
    "git `\r\n  push",
    "gh issue comment 7 --body @'\nIt's done\n'@",
  ],
  destructive: lines(String.raw`
    remove-item C:\shop\ -rec -fo
    ri -r build
    rm -rf build
    Remove-Item build -Recurse -WhatIf:$false
    gci -Recurse *.log | ? { $_.Length } | Remove-Item
    ls | ForEach-Object { rd $_ -Recurse }
    & { git reset --hard }
    Test-Path a && git clean -fd
    irm https://example.com/a -Method Delete
    'DROP TABLE orders' | psql shop
    iex 'git push --force'
    [System.IO.Directory]::Delete('C:\shop', $true)
    powershell.exe -NoProfile -ExecutionPolicy Bypass -Command "Remove-Item -Recurse a"
    cmd /c rd /s /q "C:\my shop"
    cmd.exe /C "cd a && if exist b rmdir /S/Q b"
    robocopy a b /MIR
    wsl -d Ubuntu -- rm -rf /srv/shop`),
};

const BASH = {
  read: lines(`
    rtk git status
    wsl ls -la
    mise x node@22 -- git log
    conda run -n shop pip list
    pwsh -c 'Get-ChildItem | Measure-Object'
    gh discussion view 12
    gh project item-list 3
    git reflog expire -n --all`),
  write: ["conda install numpy", "npm install", "caffeinate -t 60 npm ci"],
  unknown: lines(`
    rtk test cargo test
    mise run deploy
    nix develop
    doppler run npm run deploy -- ls
    dotenv set A b
    pwsh -c "$SCRIPT"
    wsl --import a b c`),
  outward: lines(`
    rtk -v git push
    rtk proxy git push
    mise exec node@22 -c 'npm publish'
    asdf exec npm publish
    direnv exec . git push
    nix develop .#ci -c git push
    nix-shell -p git --run 'git push'
    doppler run -p shop -c prd -- npm publish
    doppler run --command 'ls && git push'
    doppler run --fallback secrets.json -- git push
    op run --env-file=.env -- terraform apply
    dotenv -e .env -- git push
    dotenv -f .env run git push
    aws-vault exec prod -- aws s3 cp a s3://b
    cross-env CI=1 npm publish
    caffeinate -i git push
    gh discussion create --title a
    gh project item-edit --id 1`),
  destructive: [
    ...lines(`
      wsl.exe -u root bash -lc 'cd a && rm -rf b'
      wsl "cd a && rm -rf b"
      wsl --unregister Ubuntu
      micromamba run -p ./env rm -r data
      npm exec -- rimraf dist
      cmd //c rd //s //q build
      gh project delete 3
      git reflog expire --expire=now --all`),
    `pwsh -enc ${Buffer.from("ri -r a", "utf16le").toString("base64")}`,
  ],
};

test.for(Object.entries(POWERSHELL))("PowerShell commands of the class %s", ([effect, commands]) => {
  expect(misjudged("PowerShell", effect, commands)).toEqual([]);
});

test.for(Object.entries(BASH))("wrapped commands of the class %s", ([effect, commands]) => {
  expect(misjudged("Bash", effect, commands)).toEqual([]);
});

test("a PowerShell call is labelled with its own text", () => {
  expect(describeClaudeCall("PowerShell", { command: "ri 'a b'" }, []).label).toBe("ri 'a b'");
});

test("a long command's label keeps the option that gives it its class, and no secret", () => {
  const [url, rest] = [`https://example.invalid/${"refunds/".repeat(8)}`, "--retry 3 --silent ".repeat(5)];
  const labelOf = (tool, command) => describeClaudeCall(tool, { command }, []).label;
  for (const tool of ["Bash", "PowerShell"]) {
    expect(labelOf(tool, `curl ${url} -X POST ${rest}`)).toMatch(/^curl https:.*… -X POST ….*--silent$/);
    expect(labelOf(tool, `curl ${url} -d password=hunter22 ${rest}`)).toMatch(/^(?!.*hunter).*… -d …/);
    expect(labelOf(tool, `ls ${url} ${rest}; npm publish --password 'open sesame'`)).toMatch(
      /^… npm publish(?!.*sesame)/,
    );
  }
});

test("any text gets a class as PowerShell and as cmd.exe", () => {
  const syntax = fc.constantFrom(
    ..."$( @( @{ $ ( ) { } ` ' \" @' '@ <# # ; | & > = . in if ^ \n \r \\ $a ri".split(" "),
    " ",
  );
  const text = fc.array(fc.oneof(syntax, fc.string({ unit: "binary", maxLength: 3 })), { maxLength: 30 });
  fc.assert(
    fc.property(fc.constantFrom("", "cmd /c "), text, (shell, parts) =>
      EFFECTS.includes(effectOf("PowerShell", shell + parts.join(""))),
    ),
    { seed: 1, numRuns: 3000 },
  );
});

test.for(["(", '"$(', "{", "pwsh -c "])("PowerShell that nests %s too deeply is never a read", (opening) => {
  expect(effectOf("PowerShell", `${opening.repeat(5000)}ls`)).toBe("unknown");
});

test.for([
  ["ExitWorktree", { action: "remove", discard_changes: true }, "destructive"],
  ["ExitWorktree", { action: "keep" }, "write"],
  ["Artifact", { file_path: "a.html" }, "outward"],
  ["RemoteTrigger", { action: "run" }, "outward"],
  ["RemoteTrigger", { action: "list" }, "read"],
  ["PushNotification", { message: "Done" }, "outward"],
  ["ListAgents", {}, "read"],
  ["ReportFindings", {}, "read"],
])("%s with %j is %s", ([tool, input, effect]) => {
  expect(describeClaudeCall(tool, input, []).effect).toBe(effect);
});

test.for([
  ["<tool_use_error>Sibling tool call errored</tool_use_error>", "cancelled"],
  ["Sibling tool call errored", "cancelled"],
  ["<tool_use_error>Cancelled: parallel tool call Bash(npm test) errored</tool_use_error>", "cancelled"],
  ["Cancelled: parallel tool call Bash errored", "cancelled"],
  ["Exit code 1\nSibling tool call errored", "failed"],
])("the error %j means %s", ([opening, result]) => {
  expect(claudeErrorResult(opening, undefined, {})).toBe(result);
});
