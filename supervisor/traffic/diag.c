/* Asks the kernel, by sock_diag, about sockets that other processes hold. */
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/un.h>

#include "supervisor/traffic/inet.h"

/* Returns whether it wants more answers. */
typedef bool answer_callback(void *context, const struct nlmsghdr *answer);

static bool send_question(int fd, void *question, size_t length, uint16_t flags)
{
    struct nlmsghdr header = {.nlmsg_len = (uint32_t)NLMSG_LENGTH(length),
                              .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                              .nlmsg_flags = NLM_F_REQUEST | flags};
    struct iovec parts[] = {{&header, sizeof header}, {question, length}};
    return sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT(parts)}, 0) >= 0;
}

/* The kernel composes each batch of answers inside the call that reads it, so nothing waits. */
static bool ask(void *question, size_t length, uint16_t flags, answer_callback *answered,
                void *context)
{
    AUTO_CLOSE int fd =
        socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (fd < 0 || !send_question(fd, question, length, flags))
        return false;
    struct nlmsghdr batch[16384 / sizeof(struct nlmsghdr)];
    for (ssize_t left; (left = recv(fd, batch, sizeof batch, 0)) > 0;) {
        for (struct nlmsghdr *answer = batch; NLMSG_OK(answer, left);
             answer = NLMSG_NEXT(answer, left)) {
            if (answer->nlmsg_type == NLMSG_DONE || answer->nlmsg_type == NLMSG_ERROR) {
                errno = -*(const int *)NLMSG_DATA(answer);
                return errno == 0;
            }
            if (!answered(context, answer))
                return true;
        }
    }
    return false;
}

static bool collect(void *found, const struct nlmsghdr *answer)
{
    const struct inet_diag_msg *message = NLMSG_DATA(answer);
    struct tcp_socket socket = {message->id, message->idiag_family, message->idiag_state};
    buffer_add(found, &socket, sizeof socket);
    return true;
}

bool diag_list(int family, unsigned port, unsigned states, struct buffer *found)
{
    struct inet_diag_req_v2 question = {.sdiag_family = (uint8_t)family,
                                        .sdiag_protocol = IPPROTO_TCP,
                                        .idiag_states = states,
                                        .id.idiag_sport = htons((uint16_t)port)};
    return ask(&question, sizeof question, NLM_F_DUMP, collect, found);
}

unsigned diag_state(const struct tcp_socket *socket)
{
    struct inet_diag_req_v2 question = {
        .sdiag_family = socket->family, .sdiag_protocol = IPPROTO_TCP, .id = socket->id};
    AUTO_BUFFER struct buffer found = {0};
    ask(&question, sizeof question, 0, collect, &found);
    if (found.length)
        return 1U << ((const struct tcp_socket *)found.bytes)->state;
    return errno == ENOENT || errno == ESTALE ? 0 : 1U << socket->state;
}

static union inet_address address_of(int family, const uint32_t *host, uint16_t port)
{
    union inet_address inet = {.any.sa_family = (sa_family_t)family};
    if (family == AF_INET6)
        memcpy(&inet.v6.sin6_addr, host, sizeof inet.v6.sin6_addr);
    else
        inet.v4.sin_addr.s_addr = *host;
    inet_set_port(&inet, ntohs(port));
    return inet_unmapped(inet);
}

union inet_address tcp_socket_local(const struct tcp_socket *socket)
{
    return address_of(socket->family, socket->id.idiag_src, socket->id.idiag_sport);
}

union inet_address tcp_socket_peer(const struct tcp_socket *socket)
{
    return address_of(socket->family, socket->id.idiag_dst, socket->id.idiag_dport);
}

uint64_t tcp_socket_cookie(const struct tcp_socket *socket)
{
    return (uint64_t)socket->id.idiag_cookie[1] << 32 | socket->id.idiag_cookie[0];
}

struct name_search {
    struct sockaddr_un address;
    bool found;
};

static bool compare_name(void *context, const struct nlmsghdr *answer)
{
    struct name_search *search = context;
    const size_t start = NLMSG_SPACE(sizeof(struct unix_diag_msg));
    if (answer->nlmsg_len < start + sizeof(struct rtattr))
        return true;
    const struct rtattr *first = (const void *)((const char *)answer + start);
    size_t length = strlen(search->address.sun_path) + 1;
    search->found = first->rta_type == UNIX_DIAG_NAME && RTA_PAYLOAD(first) >= length &&
                    memcmp(RTA_DATA(first), search->address.sun_path, length) == 0;
    return !search->found;
}

/* An accepted socket bears the name that its listener was bound to. */
bool diag_unix_connected(int listener)
{
    struct name_search search = {0};
    struct unix_diag_req question = {
        .sdiag_family = AF_UNIX, .udiag_states = STATE(ESTABLISHED), .udiag_show = UDIAG_SHOW_NAME};
    socklen_t length = sizeof search.address - 1;
    return getsockname(listener, (struct sockaddr *)&search.address, &length) != 0 ||
           !ask(&question, sizeof question, NLM_F_DUMP, compare_name, &search) || search.found;
}
