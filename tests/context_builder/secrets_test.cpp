// Which values are masked, and that masking can be undone. Every secret here is drawn from a seeded generator.
#include <fmt/core.h>

#include <random>

#include "context_builder/secrets/masking.h"
#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
std::string drawn(std::mt19937& random, std::size_t size,
                  std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789") {
  std::string text;
  while (text.size() < size) text += letters[random() % letters.size()];
  return text;
}

// `§` stands for the secret.
std::string with_secret(std::string text, std::string_view secret) {
  constexpr std::string_view sign = "§";
  for (std::size_t at = text.find(sign); at != std::string::npos; at = text.find(sign))
    text.replace(at, sign.size(), secret);
  return text;
}

TEST(Secrets, AProvidersTokenIsMaskedWhereverItStands) {
  std::mt19937 random(1);
  const auto hex = [&](std::size_t size) { return drawn(random, size, "0123456789abcdef"); };
  for (const std::string& token :
       {"ghp_" + drawn(random, 36), "github_pat_" + drawn(random, 82), "glpat-" + drawn(random, 20),
        "AKIA" + drawn(random, 16, "ABCDEFGHIJ234567"), "AIza" + drawn(random, 35), "sk-ant-api03-" + drawn(random, 95),
        "sk-" + drawn(random, 48), "sk_live_" + drawn(random, 24), "xoxb-" + drawn(random, 40),
        "hf_" + drawn(random, 34), "npm_" + drawn(random, 36), "dop_v1_" + hex(64), "SK" + hex(32),
        "SG." + drawn(random, 22) + '.' + drawn(random, 43),
        "eyJ" + drawn(random, 20) + ".eyJ" + drawn(random, 40) + '.' + drawn(random, 43)}) {
    for (const char* form : {"call('§', 1)\n", "# §\n", "§", "x = \"a\\n§\"", "url%20§&a"})
      EXPECT_EQ(masked("a.py", with_secret(form, token)), with_secret(form, secret_placeholder));
  }
}

TEST(Secrets, APasswordIsMaskedHoweverItIsGiven) {
  for (const auto& [file, form] : std::initializer_list<Project::File>{
           {"db.py", "URL = 'postgres://app:§@db:5432/app'"},
           {"db.py", "connect(host='db', password='§')"},
           {"db.py", "db_password: str = \"§\""},
           {"db.py", "x = os.getenv('DB_PASSWORD', '§')"},
           {"db.py", "config['password'] = '§'"},
           {"db.py", "PASSWORD = '§'\nlogin('bob', '§')\n"},
           {"db.py", "connect('host=db password=§ user=app')"},
           {"db.py", "get(url, auth=('bob', '§'))"},
           {"db.go", "open(\"mysql\", \"app:§@tcp(db)/app\")"},
           {"db.py", "connect(note=\"Bob's\", password=f'§')"},
           {"db.py", "URL = 'postgres://app:§@' + host\nserver.login('bob', '§')"},
           {"db.py", "DB_PW = (\n    '§'\n)"},
           {"db.js", "password: process.env.DB_PASS || '§',"},
           {"db.rs", "let password = String::from(\"§\");"},
           {"db.R", "password <- \"§\""},
           {"main.tf", "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}"},
           {"a.xml", "<property name=\"db.password\">§</property>"},
           {"a.yml.erb", "password: &pw §\nsecret:\n  §\n"},
           {"db.go", "const password string = `§`"},
           {"Db.java", "source.setPassword(\"§\");"},
           {"Db.cs", "var s = \"Server=db;User Id=sa;Password=§;\";"},
           {"wifi.h", "#define WIFI_PASS \"§\"\nchar passwd[] = \"§\";"},
           {"a.js", "body = \"{\\\"password\\\": \\\"§\\\"}\";"},
           {"a.js", "const user = {\n  password:\n    '§',\n};"},
           {"wp-config.php", "define( 'DB_PASSWORD', '§' );"},
           {"database.php", "'password' => env('DB_PASSWORD', '§'),"},
           {"config.php", "$db_pass = '§';"},
           {"compose.yaml", "environment:\n  POSTGRES_PASSWORD: § # for now\n"},
           {"compose.yaml", "environment:\n  - MYSQL_ROOT_PASSWORD=§\n"},
           {"compose.yaml", "command: redis-server --requirepass §\n"},
           {"compose.yaml", "  - PASS=${PASS:-§}\n"},
           {"values.yaml", "password: |\n  §\nuser: app\n"},
           {"pod.yaml", "- name: DB_PASSWORD\n  value: §\n"},
           {"k8s.yaml", "data:\n  a: b\n---\ndata:\n  url: §\n  cert: |\n    §\nkind: Secret\n"},
           {"application.properties", "spring.datasource.password=§\n"},
           {"app.ini", "[db]\npassword = §\n"},
           {"pom.xml", "<password>§</password>"},
           {"web.config", "<add key=\"Password\" value=\"§\"/>"},
           {"config.json", "{\"user\": \"app\", \"clientSecret\": \"§\"}"},
           {"Dockerfile", "ENV DB_PASSWORD §\n"},
           {"run.sh", "PGPASSWORD=§ psql\nmysql -u root -p§\ncurl -u bob:§ $URL\n"},
           {"init.sql", "CREATE USER a IDENTIFIED BY '§'; ALTER USER b WITH PASSWORD '§';"},
           {"ru.yaml", "пароль: §\n"}}) {
    for (const char* password : {"hunter2", "Tr0ub4dor_3!", "supersecretpassword9"})
      EXPECT_EQ(masked(file, with_secret(form, password)), with_secret(form, secret_placeholder));
  }
  EXPECT_EQ(masked("a.py", "password = f'pre-{name}'"), "password = f'MASKED_SECRET{name}'");
  EXPECT_EQ(masked("A.cs", "\"User=a;Password=Blue,Heron42;\""), "\"User=a;Password=MASKED_SECRET;\"");
  EXPECT_EQ(masked("compose.yml", "POSTGRES_PASSWORD: postgres\nhost: postgres\n"),
            "POSTGRES_PASSWORD: MASKED_SECRET\nhost: postgres\n");
}

TEST(Secrets, ARandomValueIsMaskedBesideAFaintName) {
  std::mt19937 random(2);
  for (const char* form :
       {"s = 'AccountName=a;AccountKey=§;Suffix=b'", "token = '§'", "headers = {'X-Api-Key': '§'}",
        "get('https://a.test/x?v=1&sig=§')", "h = 'Bearer §'", "post('https://hooks.slack.com/services/§')",
        "post('https://discord.com/api/webhooks/§')", "r.setValue(\"§\", forHTTPHeaderField: \"X-Api-Key\")"}) {
    EXPECT_EQ(masked("a.py", with_secret(form, drawn(random, 32))), with_secret(form, secret_placeholder));
  }
}

TEST(Secrets, APrivateKeyIsMaskedLineByLine) {
  std::mt19937 random(3);
  const std::string armour = std::string("PRIVATE") + " KEY-----";
  for (const std::string line_end : {"\n", "\\n", "\\n\" +\n  \""}) {
    const auto key = [&](const std::string& first, const std::string& last) {
      return fmt::format("k = \"-----BEGIN {0}{1}{2}{1}{3}{1}-----END {0}\";\nuse(k);\n", armour, line_end, first,
                         last);
    };
    EXPECT_EQ(masked("a.js", key(drawn(random, 64), "Qw==")), key("MASKED_SECRET", "MASKED_SECRET"));
  }
}

TEST(Secrets, OrdinaryCodeStaysAsItIs) {
  for (const auto& [file, text] : std::initializer_list<Project::File>{
           {"a.py",
            "def login(user, password: str, token=None):\n    return connect(password=password, key=self.key)\n"},
           {"a.py",
            "password = input('Password: ' + name + '!')\nFIELDS = ['password', 'email']\nPASSWORD = 'password'\n"},
           {"a.py", "token = 'identifier'\ncache_key = 'user_profile_v2'\nsecret = os.environ['APP_SECRET']\n"},
           {"a.py",
            "HEADER = '-----BEGIN RSA PRIVATE KEY-----'\nurl = f'postgres://{user}:{password}@{host}:80/a@b'\n"},
           {"a.js", "const bypass = 'always', passwordError = 'The password is too short';\n"},
           {"a.ts", "function f(\n  secret: Uint8Array\n) {\n  password = sha256\n}\n"},
           {"a.py", "item = {'kind': 'Secret'}\nif data:\n    save(data)\n"},
           {"Makefile", "test-secret: build lint\n"},
           {"ci.yaml", "password: ${{ secrets.PASSWORD }}\npass: $PASS\nsecret: true\npassword_file: /run/db\n"},
           {"README.md", "The password: it must be long.\n"}}) {
    EXPECT_EQ(masked(file, text), text);
  }
}

TEST(Secrets, FollowingEditsGivesWhatAWholeSearchGives) {
  const std::array<std::string, 10> pieces{"password: ",     "hunter22", "\n",     "\n", "  ",
                                           "kind: Secret\n", "data:\n",  "a: b\n", "|",  fake_token()};
  std::mt19937 random(4);
  for (int round = 0; round < 300; ++round) {
    std::string text = "a: b\nc: d\ne: f\ng: h\ni: j\nk: l\nm: n\no: p\n";
    MaskedText latest("a.yaml", shared(text));
    for (int edit = 0; edit < 12; ++edit) {
      const std::size_t at = random() % (text.size() + 1);
      text.replace(at, random() % 3 == 0 ? random() % 20 : 0, pieces.at(random() % pieces.size()));
      latest = MaskedText("a.yaml", shared(text), &latest);
      ASSERT_EQ(*latest.text(), masked("a.yaml", text)) << text;
      ASSERT_EQ(latest.masked_offset(text.size()), latest.text()->size());
      SecretVault vault;
      ASSERT_EQ(vault.reveal(vault.hide("a.yaml", text)), text);
    }
  }
}

TEST(Secrets, TheVaultTellsItsPlaceholdersFromTheUsersAndFromMadeUpOnes) {
  SecretVault vault;
  EXPECT_EQ(vault.hide("a.py", "a = 'MASKED_1_SECRET'\npassword = 'hunter22'\n"),
            "a = 'MASKED_1_SECRET'\npassword = 'MASKED_2_SECRET'\n");
  EXPECT_EQ(vault.hide("note.txt", "Move hunter22."), "Move MASKED_2_SECRET.");
  EXPECT_EQ(vault.reveal("MASKED_2_SECRET MASKED_1_SECRET"), "hunter22 MASKED_1_SECRET");
  EXPECT_EQ(vault.unknown_placeholder("MASKED_1_SECRET MASKED_SECRET"), "MASKED_SECRET");
}

TEST(Secrets, ReachNeitherThePackNorTheWorkingSet) {
  Project project({{"saved.py", "SAVED = '" + fake_token() + "'\n"}});
  EXPECT_EQ(project.packed(), "# saved.py\nSAVED = 'MASKED_SECRET'\n");
  project.open("client.py", "TOKEN = ''\n");
  project.open("client.py", "TOKEN = '" + fake_token().substr(0, 20) + "'\n");
  EXPECT_THAT(project.working_set("main.py", "TOKEN$0"), HasSubstr("TOKEN = 'MASKED_SECRET'"));
}
}  // namespace
}  // namespace context_builder
