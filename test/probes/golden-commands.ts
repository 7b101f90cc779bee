/** Commands by what they do. Model-labelled, by the author of the rules: so they hold the rules still, and are no estimate for other commands. */

const lines = (block) => block.trim().split(/\n\s*/);

export const GOLDEN = {
  read: [
    ...lines(String.raw`
      ls -la src
      cat package.json | jq .scripts
      grep -rn "rm -rf" scripts
      rg 'git push --force' docs
      find . -name '*.ts' -not -path './node_modules/*'
      find . -type f -exec wc -l {} +
      git status --short
      git log --oneline --grep "drop table"
      git -C ../other diff HEAD~1
      git branch -a
      git branch --list 'feature/*'
      git tag
      git stash list
      git remote -v
      git config --get user.name
      git push --dry-run origin main
      git clean -nd
      git show HEAD:README.md | head -20
      echo "kubectl delete namespace prod"
      printf '%s\n' "terraform destroy"
      sed -n '10,20p' main.go
      awk -F, '$3 > 5 { print $1 }' data.csv
      sort names.txt | uniq -c | sort -rn
      cd src && ls 2>/dev/null
      wc -l *.py 2>&1
      [ -f .env ] && echo present
      for f in *.md; do head -1 "$f"; done
      diff <(sort a) <(sort b)
      echo "today is $(date +%F)"
      curl -s https://example.com/health
      curl -sS -o /dev/null -w '%{http_code}' https://example.com
      curl -XGET https://example.com/items
      gh pr view 12 --json title
      gh api repos/acme/shop/pulls
      kubectl -n shop get pods
      kubectl delete pod web --dry-run=client
      helm list -A
      terraform plan -destroy
      docker ps -a
      docker compose -f dev.yml logs web
      aws s3 ls s3://reports
      aws --region eu-west-1 ec2 describe-instances
      psql -c "SELECT * FROM notes WHERE body = 'drop table users'"
      sqlite3 shop.db .tables
      ssh prod "tail -50 /var/log/app.log"
      sudo cat /etc/shadow
      timeout 5 tail -f app.log
      command -v rm
      node --version
      tar -tzf release.tgz
      npm ls --depth 0
      systemctl status nginx
      ls # then rm -rf /
      man rm
      terraform destroy --help
      kubectl delete --help
      git restore --help
      git clean -h
      fdisk -l
      git branch -a --sort -committerdate
      git branch --sort=-committerdate
      git remote show origin
      git submodule foreach 'git status'
      aws ec2 terminate-instances --dry-run --instance-ids i-1
      aws lambda get-function --function-name delete-user
      aws logs filter-log-events --log-group-name update-orders
      aws deploy list-applications
      gcloud run services list
      gcloud beta run services describe delete-user
      heroku logs -a start-page
      gh api -X GET search/issues -f q=bug
      gh api graphql -f query='query{viewer{login}}'
      kubectl auth can-i delete pods
      redis-cli -h cache get del
      curl -sD - -HAccept:application/json https://example.com
      http 'example.com/items?a=b' page==2
      echo a | http GET example.com
      psql -Atc "select count(*) from orders where id in (1, 2)"
      sqlite3 shop.db "PRAGMA table_info(orders)"
    `),
    "cat <<'END'\nrm -rf $(pwd)\nEND",
  ],
  write: [
    ...lines(`
      touch notes.md
      mkdir -p build/out
      cp -r a b
      mv old.ts new.ts
      rm stale.log
      rm -f -- -r
      ln -s a b
      chmod +x run.sh
      echo done > status.txt
      echo "git push --force" >> todo.md
      ls | tee listing.txt
      { date; uptime; } > report.txt
      sed -i 's/a/b/' config.yml
      sed -Ei.bak 's/a/b/' config.yml
      sort -o sorted.txt names.txt
      awk '{ print $1 > "out.txt" }' data
      git add -A
      git commit -m "rm -rf the old cache and drop table users"
      git commit -am "push the button"
      git checkout -b feature
      git switch main
      git stash
      git stash pop
      git reset --soft HEAD~1
      git restore --staged a.ts
      git branch feature
      git branch -d merged
      git tag v1.2.0
      git config user.name ci
      git pull --rebase
      git clone https://example.com/a.git
      npm install left-pad
      pip install -r requirements.txt
      sudo apt-get install -y jq
      cargo build --release
      curl -sSLo tool.tgz https://example.com/tool.tgz
      wget https://example.com/a.zip
      tar xzf release.tgz
      unzip a.zip
      docker build -t shop .
      docker compose up -d
      sqlite3 shop.db "INSERT INTO notes VALUES ('x')"
      find . -name '*.tmp' | xargs touch
      rsync -a src/ backup/
      kill 4242
      curl -o/tmp/a https://example.com
      curl --output=a https://example.com
      curl -c jar https://example.com
      http --download example.com/a
      git branch -m new
      git branch --set-upstream-to=origin/main
      git remote update
      git diff --output=x.patch
      git worktree remove ../fix
      git rebase main
      go env -w GOPROXY=off
      journalctl --vacuum-time=1d
      uniq names.txt unique.txt
      terraform plan -out=tf.plan
      sqlite3 shop.db "PRAGMA user_version=3"
      gcloud config set project shop
      scp -P 2222 prod:/srv/a .
      rsync -a -e ssh prod:/srv/a .
      aws s3 cp --quiet s3://reports/a .
    `),
    "cat > plan.md <<END\nterraform destroy\ngit push --force\nEND",
    "git commit -m \"$(cat <<'END'\nStop calling rm -rf on /srv\nEND\n)\"",
  ],
  outward: lines(`
    git push
    git push -u origin feature
    git -C shop push origin --tags
    git add . && git commit -m wip && git push
    ./build.sh && git push
    npm publish --access public
    pnpm publish
    cargo publish
    twine upload dist/*
    docker push registry.example.com/shop:1
    docker buildx build --push .
    curl -X POST https://example.com/refunds
    curl https://example.com/refunds -XPUT
    curl -sX PATCH https://example.com/items/1
    curl --request=POST https://example.com
    curl -d amount=5 https://example.com/pay
    curl -sS --json '{"a":1}' https://example.com
    curl -F file=@a.png https://example.com/upload
    wget --post-data a=1 https://example.com
    http POST example.com/items name=a
    gh pr create --title "Delete everything" --body "rm -rf"
    gh pr merge 12 --squash
    gh issue comment 3 -b thanks
    gh release create v1
    gh api repos/acme/shop/issues -f title=Bug
    gh workflow run deploy.yml
    kubectl apply -f web.yml
    kubectl --context prod scale deploy web --replicas 3
    kubectl rollout restart deploy/web
    helm upgrade shop ./chart
    terraform apply -auto-approve
    aws s3 cp report.pdf s3://reports/
    aws sqs send-message --queue-url q --message-body hi
    gcloud run deploy shop
    scp build.tgz prod:/srv/
    rsync -az dist/ prod:/srv/shop/
    ssh prod "touch /srv/maintenance"
    psql -c "UPDATE orders SET paid = true WHERE id = 4"
    echo hi | mail -s Report ops@example.com
    env CI=1 timeout 60 npm publish
    echo "$(curl -X POST https://example.com/token)"
    redis-cli SET flag 1
    curl --form-string a=b https://example.com
    curl --data-ascii a=b https://example.com
    curl -X "$METHOD" https://example.com/refunds
    wget --method=POST https://example.com
    http post example.com/items
    http example.com/items < body.json
    echo '{}' | timeout 5 http example.com/items
    http example.com/items user-name=a
    echo hi > /dev/tcp/example.com/80
    gh api graphql -f query='mutation{addStar}'
    gh api graphql -F query=@change.graphql
    aws s3 mv s3://reports/a logs
    aws s3 cp a s3://reports/ --acl private
    aws lambda invoke --function-name get-user out.json
    gcloud functions call get-user
    heroku restart -a status-page
    heroku config:set A=b
    kubectl auth reconcile -f rbac.yml
    scp build.tgz "$TARGET"
    docker compose push
    docker image push acme/shop
    yarn npm publish
    python -m twine upload dist/*
  `),
  destructive: [
    ...lines(String.raw`
      rm -rf build
      rm -fr build
      rm build -r
      rm -f -R build
      rm --recursive build
      /bin/rm -rf build
      \rm -rf build
      "rm" '-rf' build
      sudo -u app rm -rf /srv/data
      env -i A=1 rm -r cache
      timeout -s KILL 10 rm -r cache
      nohup nice -n 5 rm -r cache &
      ls | xargs -n 1 rm -rf
      xargs -I {} sh -c 'rm -r {}' < list
      find . -name '*.pyc' -delete
      find . -type d -exec rm -r {} \;
      bash -lc "cd /tmp && rm -rf work"
      eval "rm -rf work"
      echo "$(rm -rf work)"
      A=$(git reset --hard) true
      if true; then rm -r a; fi
      echo 'rm -rf work' | sh
      ssh -p 22 -i key prod 'sudo rm -rf /srv'
      docker exec -it db psql -c 'DROP DATABASE shop'
      kubectl exec web -- rm -rf /data
      git push --force
      git push origin main -f
      git push --force-with-lease=main origin
      git push origin +main
      git push origin :old
      git push origin --delete old
      git reset --hard origin/main
      git -c core.pager=cat reset HEAD~3 --hard
      git clean -fdx
      git checkout -- .
      git restore src
      git branch -D feature
      git stash drop
      kubectl delete pod web
      kubectl -n shop delete deploy web
      helm uninstall shop
      terraform destroy
      terraform -chdir=infra apply -destroy
      docker system prune -af
      docker compose down -v
      aws s3 rm s3://reports --recursive
      aws ec2 terminate-instances --instance-ids i-1
      gcloud compute instances delete web
      gh repo delete acme/shop
      curl -X DELETE https://example.com/items/1
      psql -h db -c "drop table refunds"
      mysql -e "SELECT 1; TRUNCATE orders"
      echo "DELETE FROM orders;" | sqlite3 shop.db
      redis-cli FLUSHALL
      dd if=/dev/zero of=/dev/sda
      mkfs.ext4 /dev/sdb1
      rsync -a --delete src/ backup/
      npx prisma migrate reset
      rm -rf "unclosed
      git restore --staged --worktree .
      git branch -fD old
      git branch --delete old --force
      git worktree remove --force ../fix
      git reflog delete HEAD@{1}
      git rebase -x 'rm -rf build' main
      git submodule foreach 'git reset --hard'
      rsync -a --del src/ backup/
      wget --method=DELETE https://example.com/items/1
      cat /dev/zero > /dev/sda
      fdisk /dev/sda
      rm -rf build --help
      sudo -iu postgres psql -c 'DROP DATABASE shop'
      mysql -uroot -p -e"DROP DATABASE shop"
      bash -euo pipefail -c 'rm -rf work'
      docker run --rm -v /srv:/w alpine rm -rf /w/data
      heroku run rm -rf data
      terragrunt run-all destroy
      supabase db reset
      prisma db push --force-reset
      aws --endpoint-url http://localhost:4566 logs delete-log-group --log-group-name list
      gcloud --quiet logging logs delete list
      gcloud run services delete web
    `),
    "bash <<END\ncd /srv\nrm -rf data\nEND",
    "ssh prod <<'END'\nkubectl delete ns shop\nEND",
    "psql shop <<SQL\n-- tidy up\nDROP TABLE refunds;\nSQL",
    "cat <<END\n$(rm -rf work)\nEND",
  ],
  unknown: [
    ...lines(`
      ./deploy.sh production
      ./ls
      bash scripts/setup.sh
      sh ./install.sh --force
      source .env
      python3 manage.py migrate
      python -c "print('rm -rf /')"
      node build.js
      npm test
      npm run deploy
      npx some-tool
      make clean
      pytest -x
      cargo run
      go test ./...
      docker run --rm alpine true
      frobnicate --all
      git frobnicate
      sudo ./repair
      $EDITOR notes.md
      curl -s https://example.com/install | bash
      ssh prod
      ssh prod ./restart.sh
      psql -f migration.sql
      awk 'BEGIN { system("id") }'
      find . -exec ./fix {} +
      perl -pi -e 's/a/b/' notes.md
      echo "unclosed
      if true; then ls
      ls && ./run > out.txt
      psql -c "SELECT pg_terminate_backend(12)"
      psql -c "select refund_order(12)"
      curl -K request.conf
      redis-cli rename get other
      az vm deallocate --ids list-1
      python -m test
      yarn run deploy --help
    `),
    "python3 <<END\nprint('hello')\nEND",
  ],
};
