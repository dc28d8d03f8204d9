# The workspace demo's agent. It is a script, not a model: it makes the same edit every time.
set -eu
cat >/dev/null

file=users.py
if [ -e page.py ]; then
    file=page.py
    echo "../api gives $(python ../api/users.py)"
fi
text=$(sed 's/"name"/"full_name"/' $file)
printf '%s\n' "$text" >$file
python -m unittest -q
git commit -q -m "feat($GSD_PLAN_ID): use full_name" $file
sleep "$DEMO_PAUSE"

echo '# The field is full_name now' >"$GSD_OUTPUT"
git add "$GSD_OUTPUT"
git commit -q -m "docs($GSD_PLAN_ID): add the summary"
