-- dfs makes, copies, moves, measures and removes files, with globs.
dfs -mkdir -p ${tmp}/in/a ${tmp}/out;
dfs -put ${data}/harvest/north.csv ${data}/harvest/south.csv ${tmp}/in;
dfs -touchz ${tmp}/in/a/empty;
dfs -ls -C ${tmp}/in;
dfs -du ${tmp}/in/{north,south}.csv;
dfs -du -s ${tmp}/in/[n]or??.csv;
dfs -cp ${tmp}/in/north.csv ${tmp}/out/copy.csv;
dfs -cp -f ${tmp}/in/south.csv ${tmp}/out/copy.csv;
dfs -mv ${tmp}/in/a ${tmp}/out;
dfs -test -e ${tmp}/out/a/empty;
dfs -count ${tmp}/out;
dfs -get ${tmp}/out/copy.csv ${tmp}/got.csv;
dfs -cat ${tmp}/got.csv;
dfs -getmerge ${tmp}/in ${tmp}/merged.csv;
dfs -text ${tmp}/merged.csv;
dfs -rm ${tmp}/in/*.csv;
dfs -rm -f ${tmp}/in/absent;
dfs -rm -r ${tmp}/out;
