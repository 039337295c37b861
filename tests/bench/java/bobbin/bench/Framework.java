package bobbin.bench;

import java.util.List;

/** What sets one kind of application's submissions apart. */
enum Framework {
    MAPREDUCE("/user/%s/.staging/%s/", "org.apache.hadoop.mapreduce.v2.app.MRAppMaster",
        List.of("job.jar", "job.xml", "jobSubmitDir/job.split", "jobSubmitDir/job.splitmetainfo"),
        List.of("HADOOP_MAPRED_HOME", "HADOOP_CLASSPATH", "LD_LIBRARY_PATH")),
    SPARK("/user/%s/.sparkStaging/%s/", "org.apache.spark.deploy.yarn.ApplicationMaster",
        List.of("__app__.jar", "__spark_conf__.zip", "__spark_libs__.zip", "pyspark.zip", "py4j-0.10.9.7-src.zip"),
        List.of("SPARK_YARN_STAGING_DIR", "SPARK_DIST_CLASSPATH", "PYTHONPATH")),
    TEZ("/tmp/hive/%s/_tez_session_dir/.tez/%s/", "org.apache.tez.dag.app.DAGAppMaster",
        List.of("tezlib.tar.gz", "tez-conf.pb", "tez.session.local-resources.pb", "hive-exec-3.1.3.jar"),
        List.of("TEZ_CONF_DIR", "HIVE_AUX_JARS_PATH", "LD_LIBRARY_PATH"));

    /** A pattern that takes the user and the app's id. */
    final String staging;
    final String mainClass;
    final List<String> files;
    final List<String> variables;

    Framework(String staging, String mainClass, List<String> files, List<String> variables) {
        this.staging = staging;
        this.mainClass = mainClass;
        this.files = files;
        this.variables = variables;
    }
}
