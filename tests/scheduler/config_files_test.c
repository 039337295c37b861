/* Real files in a directory: XML, includes, ${} values and lists of hosts. */
#include "tests/scheduler/config_checks.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

CONFIG_SUITE(config_files);

#define PROPERTY(key, value) "<property><name>" key "</name><value>" value "</value></property>"
#define APPS_KEY "yarn.scheduler.capacity.maximum-applications"
#define APPS(value) PROPERTY(APPS_KEY, value)
#define HOSTS(kind, path) PROPERTY("yarn.resourcemanager.nodes." kind "-path", path)
#define SCHEDULER "capacity-scheduler.xml"

static void write_text(const char *name, const char *text)
{
    scratch_write(scratch_path(name), bytes_of_text(text));
}

static void write_xml(const char *name, const char *body)
{
    write_text(name, arena_printf(&scratch_arena, "<configuration>%s</configuration>", body));
}

static enum bobbin_code load_from(const char *directory, struct config **config)
{
    return config_load(&(struct config_source){scratch_path(directory), file_read, getenv}, NULL, config, &last_error);
}

static const struct config *load(void)
{
    struct config *config;
    ASSERT_OK(load_from(".", &config));
    return config_kept(config);
}

static int max_apps(const char *body)
{
    write_xml(SCHEDULER, body);
    return load()->max_apps;
}

static void expect_refused(const char *words)
{
    struct config *config;
    ASSERT_FAILS(load_from(".", &config), BOBBIN_MALFORMED, words);
}

static void expect_xml_refused(const char *body, const char *words)
{
    write_xml(SCHEDULER, body);
    expect_refused(words);
}

static bool admits(const struct config *config, const char *host)
{
    return config_admits_host(config, bytes_of_text(host));
}

Test(config_files, a_directory_needs_one_of_the_files)
{
    struct config *config;
    ASSERT_FAILS(load_from("absent", &config), BOBBIN_NOT_FOUND, "absent: there is no such directory");
    ASSERT_FAILS(load_from(".", &config), BOBBIN_NOT_FOUND, "has none of");
    write_xml("yarn-site.xml", "");
    cr_expect_str_eq(load()->queues[1]->path, "root.default");
    cr_assert_eq(mkdir(scratch_path(SCHEDULER), 0700), 0);
    ASSERT_FAILS(load_from(".", &config), BOBBIN_FAILED, SCHEDULER ": Is a directory");
}

Test(config_files, the_last_value_wins_unless_an_earlier_one_is_final)
{
    write_xml("core-site.xml", APPS("1"));
    write_xml("yarn-site.xml", APPS("2"));
    cr_expect_eq(max_apps(APPS("")), 2);
    cr_expect_eq(max_apps(APPS("3") "<property name='" APPS_KEY "' value='4'/>"), 4);
    write_xml("yarn-site.xml", "<property><final>true</final><name>" APPS_KEY "</name></property>");
    cr_expect_eq(max_apps(APPS("3")), 1);
}

Test(config_files, the_schedulers_file_cannot_hold_the_managers_settings)
{
    write_xml("yarn-site.xml", PROPERTY("yarn.resourcemanager.am.max-attempts", "3"));
    write_xml(SCHEDULER, PROPERTY("yarn.resourcemanager.am.max-attempts", "4"));
    const struct config *config = load();
    cr_expect_eq(config->max_attempts, 3);
    cr_assert_eq(config->unimplemented_count, 1);
    cr_expect_not_null(strstr(config->unimplemented[0], "put it in yarn-site.xml"));
}

Test(config_files, values_refer_to_other_properties_and_the_environment)
{
    setenv("BOBBIN_SET", "7", true);
    setenv("BOBBIN_EMPTY", "", true);
    write_xml("core-site.xml", PROPERTY("one", "1") PROPERTY("which", "one") PROPERTY("both", "${one}${${which}}"));
    cr_expect_eq(max_apps(APPS("${both}${env.BOBBIN_SET:-2}")), 117);
    cr_expect_eq(max_apps(APPS("${env.BOBBIN_EMPTY:-2}${env.BOBBIN_EMPTY-3}${env.BOBBIN_UNSET-4}")), 24);
    expect_xml_refused(APPS("${a}") PROPERTY("a", "${b}") PROPERTY("b", "${a}"), "refer to itself");
}

Test(config_files, an_include_is_read_in_place_or_else_its_fallback)
{
    cr_assert_eq(mkdir(scratch_path("sub"), 0700), 0);
    write_xml("sub/a.xml", "<xi:include xmlns:xi='http://www.w3.org/2001/XInclude' href='b.xml'/>");
    write_text("sub/b.xml", APPS("5"));
    cr_expect_eq(max_apps(APPS("1") "<include href='sub/a.xml'><fallback>" APPS("6") "</fallback></include>"), 5);
    cr_expect_eq(max_apps("<include href='sub/a.xml'><fallback><include href='no'/></fallback></include>" APPS("2")),
                 2);
    cr_expect_eq(max_apps("<include href='no.xml'><fallback>" APPS("6") "</fallback></include>"), 6);
    cr_expect_eq(max_apps(arena_printf(&scratch_arena, "<include href='file://%s'/>", scratch_path("sub/b.xml"))), 5);
    write_text("sub/b.xml", "\n" APPS("x"));
    expect_xml_refused("<include href='sub/a.xml'/>", "sub/b.xml:2: " APPS_KEY);
    expect_xml_refused("\n<include href='no.xml'/>", ":2: the included file no.xml is missing");
    expect_xml_refused("<include href='http://localhost/a.xml'/>", "only local files");
    expect_xml_refused("<include href='" SCHEDULER "'/>", "include itself");
}

Test(config_files, xml_is_read_however_an_editor_saved_it)
{
    write_text(SCHEDULER, "\xef\xbb\xbf<?xml version='1.0'?>\r\n<?xml-stylesheet href='c.xsl'?><configuration>\r\n"
                          "<property>\r\n<name>\r\n  " APPS_KEY "\r\n</name><description>a <b>b</b></description>"
                          "<value>\r\n 1<!-- c -->&#50;\r\n</value></property></configuration>\r\n");
    cr_expect_eq(load()->max_apps, 12);
    static const uint16_t wide[] = u"\ufeff<configuration>" APPS("13") "</configuration>";
    scratch_write(scratch_path(SCHEDULER), bytes_of(wide, sizeof wide - sizeof *wide));
    cr_expect_eq(load()->max_apps, 13);
}

Test(config_files, bad_xml_is_refused_with_its_line)
{
    expect_xml_refused("\n\n<property>", SCHEDULER ":3: bad XML: mismatched tag");
    expect_xml_refused("<property><Name>a</Name></property>", "write <Name> in lower case");
    expect_xml_refused("<property><value>a</value></property>", "no name");
    write_text(SCHEDULER, "");
    expect_refused("bad XML: no element found");
    write_text(SCHEDULER, "<allocations/>");
    expect_refused("expected <configuration>");
    write_text(SCHEDULER, "<!DOCTYPE configuration [<!ENTITY e '1'>]><configuration>" APPS("&e;") "</configuration>");
    expect_refused(":1: a DOCTYPE is not allowed");
}

Test(config_files, input_has_limits)
{
    expect_xml_refused(text_repeated("<a>", 32), "nest more than 32 deep");
    expect_xml_refused(arena_printf(&scratch_arena, "<property name='%s'/>", text_repeated("k", 2001)),
                       "at most 2000 bytes");
    write_xml("empty.xml", "");
    expect_xml_refused(text_repeated("<include href='empty.xml'/>", 1000), "at most 1000 files");
    expect_xml_refused(arena_printf(&scratch_arena, PROPERTY("a", "%s") APPS("%s"), text_repeated("0123456789", 100000),
                                    text_repeated("${a}", 19)),
                       "over 64.0 MiB");
    struct config *config;
    cr_assert_eq(truncate(scratch_path(SCHEDULER), (64 << 20) + 1), 0);
    ASSERT_FAILS(load_from(".", &config), BOBBIN_TOO_LARGE, "at most 64.0 MiB in all");
}

Test(config_files, a_host_serves_if_it_is_included_and_not_excluded)
{
    write_xml("yarn-site.xml", HOSTS("include", "in") HOSTS("exclude", "out.xml"));
    write_text("in", "\xef\xbb\xbf"
                     "a\r\n\r\n  B.example\tc # d\r\n#e\rf");
    write_text("out.xml", "<hosts><host><name> c, g </name></host></hosts>");
    const struct config *config = load();
    cr_expect(admits(config, "a") && admits(config, "b.Example") && admits(config, "f"));
    cr_expect(!admits(config, "c") && !admits(config, "d") && !admits(config, "e") && !admits(config, ""));
    write_text("in", "# Anyone.\n");
    config = load();
    cr_expect(admits(config, "d") && !admits(config, "g") && config->unimplemented_count == 0);
    write_text("out.xml", "<hosts><host><name>127.0.0.1</name><timeout>5</timeout></host></hosts>");
    cr_expect_eq(load()->unimplemented_count, 2);
}

Test(config_files, a_bad_list_of_hosts_is_refused)
{
    write_xml("yarn-site.xml", HOSTS("exclude", "out"));
    expect_refused("/out is missing");
    write_text("out", "a\nb,c\n");
    expect_refused("out:2: \"b,c\" is not a host name");
    scratch_write(scratch_path("out"), bytes_of(u"\ufeffa", 4));
    expect_refused("save it as UTF-8");
    write_xml("yarn-site.xml", HOSTS("exclude", "out.xml"));
    write_text("out.xml", "<hosts><host>a</host></hosts>");
    expect_refused("with a <name> in it");
}
