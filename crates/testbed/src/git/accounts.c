/*
 * Preloaded into the testbed's sshd, so that it needs nothing of the machine's accounts. As root, sshd wants a user
 * and a folder of its own; as anyone else, a login shell. With this it takes itself for an ordinary user, whom every
 * name stands for. It gains no rights and changes none: it stays the user that runs the tests.
 */
#include <pwd.h>
#include <string.h>

#define ID 54321

struct passwd *getpwnam(const char *name) {
    static struct passwd user = {
        .pw_passwd = "*", .pw_uid = ID, .pw_gid = ID, .pw_gecos = "", .pw_dir = "/", .pw_shell = "/bin/sh",
    };
    user.pw_name = strdup(name);
    return &user;
}

struct passwd *getpwuid(uid_t id) { return getpwnam("git"); }
void *getspnam(const char *name) { return NULL; }

uid_t getuid(void) { return ID; }
uid_t geteuid(void) { return ID; }
gid_t getgid(void) { return ID; }
gid_t getegid(void) { return ID; }
int setresuid(uid_t real, uid_t effective, uid_t saved) { return 0; }
int setresgid(gid_t real, gid_t effective, gid_t saved) { return 0; }
