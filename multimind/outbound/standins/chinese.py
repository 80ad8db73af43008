"""Names that a Chinese text ties to its writer, and addresses. No capital marks them, so the text is cut into words."""

import re
from collections.abc import Iterator
from itertools import accumulate

from multimind.outbound.standins import english
from multimind.outbound.standins.rules import HAN, Hit, Rule, any_of, words

RELATIONS = words("""
    爸爸 妈妈 爸 妈 父亲 母亲 儿子 女儿 闺女 孩子 小孩 宝宝 娃 老大 老二 老公 老婆 丈夫 妻子 太太 先生 爱人
    媳妇 对象 男朋友 女朋友 男友 女友 未婚夫 未婚妻 前夫 前妻 前任 哥哥 姐姐 弟弟 妹妹 哥 姐 弟 妹 爷爷 奶奶
    外公 外婆 姥姥 姥爷 公公 婆婆 岳父 岳母 孙子 孙女 外孙 外孙女 侄子 侄女 外甥 外甥女 舅舅 舅妈 叔叔 阿姨 姑姑
    小姨 嫂子 姐夫 妹夫 女婿 儿媳 朋友 好友 闺蜜 发小 邻居 室友 舍友 同桌 同学 同事 老板 领导 上司 主管 经理
    组长 下属 助理 秘书 员工 实习生 合伙人 客户 房东 租客 房客 中介 老师 班主任 导师 教练 学生 医生 大夫 咨询师
    律师 保姆 月嫂 护工 病人 患者 猫 狗
""")
TITLES = words("""
    老师 医生 大夫 护士 主任 经理 总监 老板 律师 教练 教授 校长 师傅 警官 会计 先生 女士 小姐 同学 阿姨 叔叔
    大爷 大妈 奶奶 爷爷 总 姐 哥 叔 姨
""")
LABELS = words("""
    姓名 名字 患者 病人 收件人 收货人 寄件人 联系人 申请人 请假人 承租人 出租人 借款人 投保人 被保险人 监护人 家长
    户名 户主 持卡人 收款人 甲方 乙方 签名 署名 落款 发件人
""")

DOUBLE_SURNAMES = tuple(words("欧阳 司马 上官 诸葛 司徒 皇甫 夏侯 令狐 慕容 尉迟 公孙 端木"))
SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭"
    "陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔常汤康易乔赖文施洪辛柯"
    "庄温牛樊葛邢安齐伍庞颜倪聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮纪梅童凌毕单季裴霍涂苗谷盛曲翁冉骆蓝路游靳"
    "管柴蒙鲍华喻祁蒲房滕屈饶解牟艾尤穆农司卓古吉缪简车项连芦麦褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂佟臧闵苟邬卞姬仇"
    "栾隋商刁沙荣巫寇桑郎甄丛仲虞敖巩佘池查麻苑迟邝官封匡鞠惠荆乐冀郁胥南班储栗燕楚鄢劳谌奚皮粟冼蔺楼盘满闻厉伊仝郜海"
    "阚花权强帅屠豆朴盖练廉禹井祖漆巴丰支卿狄索宣晋芮扈晁阙浦戈伏鹿薄邸雍辜羊乌裘亓修邰赫杭况宿鲜印隆茹诸战慕危玉银亢"
    "嵇湛宾戎勾茅揭尉檀昝萧洛蓟沐"
)
# The everyday characters that given names are made of. Rare ones need no list.
GIVEN = frozenset(
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉萍红玲芬燕彬鹏辉建国志文斌宇浩凯健俊帆旭宁龙林欣佳婷雪琳晶颖慧"
    "倩璐瑶怡悦涵梓子轩睿泽博昊然晨阳雨桐诗思雅嘉若一依诺可馨梦琪萱彤妍语沐宸辰奕航铭皓哲远逸致景行知书墨言清云海江山"
    "峰岩松柏森楠枫杉桦荣春夏秋冬晓小月星天光亮东南西北中永庆德忠义仁礼信孝福寿贵富财宝金银玮珍珠莉莲梅兰菊竹凤鸾娥香"
    "花翠彩美淑贤惠素爱淼鑫焱垚晖曦昕昱晗晴朗旻昀晟暄煜炜烨熙灿耀炎波浪潮润洁沁泓淳源滨澜瀚沛汐溪漫潇滢湘洪河渊济兴盛"
    "昌隆达顺利康安泰和祥瑞吉喜乐欢畅恒毅坚立成功胜振卫民新家世宗祖继承传启开正方圆元长大少学儒彦士君卿臣豪雄威武锋锐"
    "钢铁钧锦钰铮镇飞翔翼羽鸿鹤雁骏驰腾麟虎彪凡非亦以之如宜允予心念忆恩慈悠恬惜意愉懿慕芸芝芷苗茜茹荷莎莹菲萌蓉蓓蕊蕾"
    "薇茵苒荃菁蔚葵芮芊艺苏茗莺玥珊珂珺琦琴琼瑛瑜瑾璇璟环珏琛琬瑄瑗璋玫珮姗姝姣娅娇婉婧媛嫣妮妙娴姿婕丹青紫碧虹霖露雯"
    "霏霄冰凌寒岚屹峻崇巍岳川原野田坤培基堂城均圣奇卓越群聪智颜韵音歌舞笑盈秉科程稳穗禾朵果豆米糖甜贝叶柔柳桃樱榕梁栋"
    "楷树木朝望本杏棠栩伦伯仲俐俪倍儿兆克兵冠凝力勋勤化升友双发同向咏善壮声多奎媚孟宏定宽容寅尧展希帅广庭延弘彭影征微"
    "扬才拓捷政敬斐旺昆昭显晋有权杨桥楚沙治泉淇添满照献玺生益相真祺禹秦章端筱纯绍绮维缘翰翎舒舟良茂蕴衡裕誉诚谦贞贺赫"
    "跃轶辛连进迪道邦郁钦铃闻雷霆靖韬颂风高魁鸣黎齐亚京亭仪伊会佑余佩保俏全其冉初勃千卉印含呈唯夕奥宣尔尚岭崎州年幸庚"
    "弈彰徽恺惟慎懋斯旋"
)
# They follow a name often, and so are not taken for its end.
NEVER_LAST = frozenset(
    "的了是在说要想有和跟与给让把被对也都还就又很不没会能去来到从向同一小大家生发高长开多以相连可之有"
)
# They look like a surname or a pet name.
NOT_NAMES = words("""
    小学 小心 小时 小儿 小米 小康 小麦 小盘 天天 常常 明明 刚刚 偷偷 悄悄 慢慢 渐渐 好好 年年 大大 真真 多多
    高中 高一 高兴 安全 平安 白天 文化 文学 金融 马上 周一 周天 江苏 海南 宁波 武汉 温柔 健康 高大 简单 老家
    阿姨 宝宝 宝贝 方言 方向 万一
""")

_STARTS = SURNAMES | {"小", "老", "阿", *(surname[0] for surname in DOUBLE_SURNAMES)}


def _cut(text: str) -> list[tuple[str, str]]:
    """Words and their parts of speech, by the dictionary alone: an unknown name falls into its characters."""
    import rjieba  # its dictionary is loaded only on a site where someone writes Chinese

    return rjieba.tag(text, False)


def _is_rare(character: str) -> bool:
    """Whether it is not among the 3,755 in daily use, which GB 2312 puts first. People choose such ones for names."""
    return not b"\xb0" <= character.encode("gb2312", "ignore") < b"\xd8"


def _is_shaped_like_a_name(text: str) -> bool:
    """A surname with a given name, a given name of two characters, or a pet name such as 小赵 and 豆豆."""
    given = text[2:] if text.startswith(DOUBLE_SURNAMES) else text[1:]
    if text in NOT_NAMES or text in RELATIONS or (text[-1] in NEVER_LAST and not (len(text) > 2 and text[-1] == "生")):
        return False
    if len(text) == 2 and text[0] in "小老阿":
        return given in SURNAMES or (text[0] != "老" and given in GIVEN)
    if text[0] in _STARTS:
        return 0 < len(given) < 3 and all(character in GIVEN or _is_rare(character) for character in given)
    return len(text) == 2 and GIVEN.issuperset(text) and text[0] not in NEVER_LAST


def name_at(text: str, *, is_certain: bool = False) -> str:
    """The name that the text starts with, if any. Where one `is_certain` to stand, it may have any characters."""
    run = re.split(f"[^{HAN}]", text[:8])[0]
    if len(run) < 2 or not (is_certain or run[0] in _STARTS or GIVEN.issuperset(run[:2])):
        return ""
    is_whole = len(run) < 4 and run[-1] not in NEVER_LAST and run not in NOT_NAMES
    if is_certain and is_whole and (run[0] in _STARTS or run[0] == run[1]):
        return run
    (first, part_of_speech), *_ = words = _cut(run)
    for end in reversed([end for end in accumulate(len(word) for word, _ in words) if 1 < end < 5]):
        name = run[:end]
        is_a_word = name == first and not part_of_speech.startswith("nr") and name[0] not in "小阿" + name[1]
        if _is_shaped_like_a_name(name) and (is_certain or not is_a_word):
            return name
    return ""


def _name_ending(text: str) -> str:
    """The name, or the bare surname, that the text ends with."""
    run = re.split(f"[^{HAN}]", text[-8:])[-1]
    words = [] if _STARTS.isdisjoint(run[-4:]) else [word for word, _ in _cut(run)]
    endings = (ending for count in range(len(words)) if len(ending := "".join(words[count:])) < 5)
    is_name = (e for e in endings if e in SURNAMES or e in DOUBLE_SURNAMES or (e[0] in _STARTS and name_at(e) == e))
    return next(is_name, "")


def parts_of(name: str) -> Iterator[str]:
    """The name and, since family and friends leave the surname out, a given name of two characters."""
    if len(name) > 1:
        yield name
    if len(name) > 2 and name[-2:] not in NOT_NAMES:
        (_, part_of_speech), *others = _cut(name[-2:])
        if others or part_of_speech.startswith("nr"):
            yield name[-2:]


def _following(hit: Hit, *, is_certain: bool = False) -> Iterator[str]:
    """The name that starts here, and those listed with it."""
    if hit.text.isascii():
        yield from english.parts_of(hit.text)
        return
    text = hit.text + hit.after
    while name := name_at(text, is_certain=is_certain):
        yield from parts_of(name)
        if not text[len(name) :].startswith(("、", "和")):
            break
        text, is_certain = text[len(name) + 1 :], False


def _titled(hit: Hit) -> Iterator[str]:
    """A bare surname is kept with its title, since it is no name elsewhere. The dictionary's 孙中山先生 is public."""
    name = _name_ending(hit.before)
    if not name or (len(hit.text) == 1 and _cut(hit.text + hit.after[:2])[0][0] != hit.text):
        return
    if len(name) == 1 or name in DOUBLE_SURNAMES:
        yield name + hit.text
    elif hit.text not in ("先生", "女士", "教授", "爷爷", "奶奶") or len(_cut(name)) > 1 or "尊敬" in hit.line:
        yield from parts_of(name)


_RELATION, _TITLE = any_of(RELATIONS), any_of(TITLES)
_WHOSE = r"(?:[我咱俺你]们?|用户|(?m:^)|[，。；、：给和跟帮替带陪])"
_OWN = rf"{_WHOSE}(?:[家的]|[{HAN}\d]{{1,4}}的|有一?个)?[大小二三表堂前男女好新老]?"
_CALLED = rf"(?:{_RELATION}|[我他她])(?:的?(?:名字|小名|大名|全名|英文名)[叫是]|名?叫做?)|叫我"
_ADDRESSED = r"我是|本人|亲爱的|尊敬的|转告|告诉|提醒|(?:敬礼|祝好|谢谢)[！!。，]?\s+"
_START = f"([{HAN}]|{english.NAME})"  # of a name, so that the search goes on from there

_NAMES = (
    Rule(
        rf"(?:{_CALLED}|{any_of(LABELS)}(?:姓名)?[ 　]*[：:是为])[ 　“「]*{_START}",
        lambda hit: _following(hit, is_certain=True),
    ),
    Rule(rf"(?:{_OWN}{_RELATION}们?[是，：（ ]?|(?:{_ADDRESSED}) ?){_START}", _following),
    Rule(rf"(?:我[和跟]|[他她]的?{_RELATION}){_START}", lambda hit: _following(hit) if "我" in hit.before else ()),
    Rule(rf"[{HAN}]({_TITLE})", _titled),
    Rule(
        rf"[{HAN}]([是（]我们?的?[{HAN}]{{0,2}}{_RELATION}|[，,：]\s*[你您]好|\s?敬上)",
        lambda hit: parts_of(_name_ending(hit.before)),
    ),
)

_COUNT = " ?[0-9A-Z一二三四五六七八九十]{1,5} ?"
_DOOR = rf"(?:{_COUNT}(?:号楼|号院|单元|[号弄栋幢座楼层室]))"
_ESTATE = "(?:小区|花园|家园|公寓|大厦|新村|[苑村])"
_BY_STREET = rf"(?:胡同|[路街道巷]) ?\d+ ?[号弄](?:[{HAN}]{{1,6}}{_ESTATE})?"
_ADDRESS = Rule(
    rf"([{HAN}]{{2,8}}(?:{_BY_STREET}|{_ESTATE}{_COUNT}(?:号楼|单元|[号栋幢座])){_DOOR}*(?:\d{{3,4}})?)",
    # From the street on. The city stays, since an answer may need it.
    lambda hit: [re.sub(r"^.*(?:(?<!小)区|[省市县镇在是到至址住去于])(?=\D{3})", "", hit.text)],
)


def names_in(text: str) -> Iterator[str]:
    return (name for rule in (() if text.isascii() else _NAMES) for name in rule.values(text))


def addresses_in(text: str) -> Iterator[str]:
    return _ADDRESS.values(text)


def without_title(name: str) -> str:
    """What is hidden of 李医生: the model still needs to know that a doctor spoke."""
    return titled[1] if (titled := re.fullmatch(rf"(.{{1,2}}?){_TITLE}", name)) else name


def is_inside_a_word(hit: Hit) -> bool:
    """Whether a name of two characters only seems to stand here, as 小明 does in 从小明白."""
    if len(hit.text) != 2 or not re.fullmatch(f"[{HAN}]+", hit.text):
        return False
    before = hit.before[-3:]
    ends = {0, *accumulate(len(word) for word, _ in _cut(before + hit.text + hit.after[:3]))}
    return ends.isdisjoint({len(before), len(before) + 2})
